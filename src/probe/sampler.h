/* Sampling from within, where the recorder may not use perf: each thread has a timer on its own
 * CPU time. Such a timer fires only while its thread runs, so it interrupts no wait. */
#pragma once

/* All do nothing unless the recorder has asked for this. */
void sampler_start_process(void);
void sampler_start_thread(void);
void sampler_stop_thread(void);
/* Worker threads are often started with every signal blocked. */
void sampler_admit_signal(void);
