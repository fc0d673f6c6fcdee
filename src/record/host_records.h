/* Where each record goes, and what those about threads, ranges and names mean. */
#pragma once

#include "record/parsed.h"

/* Acts on a record, or defers it. `bytes` is a private copy. False if it is malformed. */
bool host_take_record(struct process *process, struct ring_reader *ring, const char *bytes,
                      size_t size);

/* False if the range has not been started, as far as is known yet. */
bool host_stop_range(struct process *process, const struct parsed *record);
