/* What records mean, for those about CUDA. They must come in the order of their stamps. */
#pragma once

#include "record/parsed.h"

/* `call` and `stack` are those that came with it. */
void cuda_record(struct process *process, const struct parsed *record, struct event_ref call,
                 uint32_t stack);
/* The one that cannot wait for its turn, since it is about its thread's open ranges. */
bool cuda_record_at_once(struct process *process, const struct thread *thread,
                         const struct parsed *record);
/* All records that were stamped before `now` must be in. */
void cuda_advance(struct process *process, int64_t now);
bool cuda_awaits_work(const struct process *process, int64_t from, int64_t until);
void cuda_finish(struct process *process);
