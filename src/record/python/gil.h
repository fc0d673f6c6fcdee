/* What records mean, for those about the GIL. */
#pragma once

#include "record/parsed.h"

/* False if the record is malformed. */
bool gil_record(struct process *process, struct thread *thread, const struct parsed *record);
void gil_end_thread(struct thread *thread, int64_t ts, unsigned flags);
