/* Records that refer to those of other threads: a range's end, a command's completion, a wait.
 *
 * Rings are drained one by one, so such a record may be met before what it refers to. But that
 * was published before this one was stamped. So once a pass over all rings is done, the records
 * stamped before it began can be run in the order of their stamps. */
#pragma once

#include "record/process.h"

/* `call` is the span that caused the record; without one, its times are the record's own. */
void deferred_add(struct process *process, struct view bytes, enum wire_source source,
                  struct event_ref call, uint32_t stack);
void deferred_run(struct process *process, uint64_t horizon_ticks);
/* By their stamps; ties keep their order. */
void deferred_sort(struct deferred_place *places, size_t count);
void deferred_free(struct deferred_queue *queue);
