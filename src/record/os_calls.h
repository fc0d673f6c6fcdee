/* What records mean, for those about calls to the C library. */
#pragma once

#include "record/parsed.h"

/* False if the record is malformed. */
bool os_record(struct process *process, struct ring_reader *ring, const struct parsed *record);
void os_begin_thread(struct thread *thread, const struct parsed *record);
/* Ends its open calls as unfinished. `handle` is its pthread_t, or 0 if it died with its process.
 */
void os_end_thread(struct process *process, struct thread *thread, int64_t ts, uint64_t handle,
                   unsigned flags);

void os_count_free_locks(struct process *process, struct ring_reader *ring,
                         const struct wire_ring *shared);
void os_store_brief_calls(struct process *process, int64_t now);
/* Counts all of them so far as before that edge of a capture. */
void os_settle_brief_calls(struct process *process, int64_t edge);
/* Now and then does that, and takes the stacks of calls that may never return. */
void os_look_after(struct process *process, int64_t now);

uint32_t os_row_of(struct task *task);
