/* Learning when commands ran.
 *
 * Each command's event gets a callback, which writes its times. A driver may run that well after
 * clFinish has returned, and by then the program may be gone; so a thread that has waited also
 * writes the times of whatever it finds complete. */
#pragma once

#include "probe/opencl/layer.h"

uint64_t next_correlation(void);
/* Takes over a reference to the event. */
void watch_command(uint64_t correlation, cl_command_queue queue, cl_event event);
void collect_finished_commands(void);

void run_finish(struct call *call);
void run_wait_for_events(struct call *call);
void run_get_event_info(struct call *call);
void run_create_host_event(struct call *call);
void run_set_user_event(struct call *call);
