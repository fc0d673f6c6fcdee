/* CUPTI's records of what the device did: their buffers, and the thread that has them delivered. */
#pragma once

#include <stdbool.h>

/* Once in a process. False if there can be no records. */
bool cuda_activity_prepare(void);
/* It is late if the driver may have initialised. */
void cuda_activity_start(bool is_late);
/* Passes on all records, also those of work that has not ended. At the exit nothing is disabled,
 * which some versions would hang in. */
void cuda_activity_stop(bool may_resume);

/* Before another tool registers for the buffers: it would be handed ours, and might free them.
 * None is flushed afterwards, as that tool may be gone by the exit. */
void cuda_activity_give_way(void);

/* Passes on the records that are complete. */
/* Before each call. Between captures, the device's work goes untimed and costs nothing. */
void cuda_activity_follow_gate(void);
void cuda_activity_flush(void);
/* Watching unified memory would cost a program that has none, and is refused until there is a
 * context. So it begins with the later of these two. */
void cuda_activity_expect_managed_memory(bool has_context);
void cuda_activity_note_context(void);
