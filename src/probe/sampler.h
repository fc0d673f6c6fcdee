/* Sampling from within, where the recorder may not use perf: each thread has a timer on its own
 * CPU time. Such a timer fires only while its thread runs, so it interrupts no wait. */
#pragma once

#include <stdbool.h>

/* All do nothing unless the recorder has asked for this. */
void sampler_start_process(void);
void sampler_start_thread(void);
void sampler_stop_thread(void);
/* Other threads' timers go on, but take no samples. */
void sampler_stop_process(void);
bool sampler_is_running(void);
/* Worker threads are often started with every signal blocked. */
void sampler_admit_signal(void);
