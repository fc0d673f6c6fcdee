/* What records mean, for those about Python's functions. A call is stored once it has proved long
 * enough; its callers, which are longer still, then begin too. */
#pragma once

#include "record/parsed.h"

/* False if the record is malformed. */
bool python_declare_function(struct process *process, struct ring_reader *ring,
                             const struct parsed *record);
/* Takes a run of calls and returns straight from shared memory, and gives where it ends. */
const char *python_take_calls(struct process *process, const struct ring_reader *ring,
                              const char *at, const char *end);

/* Begins the calls that have lasted long enough by now, so that a checkpoint has them. */
void python_look_after_calls(struct process *process, int64_t now);
/* Gives how many were stored as open. */
size_t python_end_calls(struct process *process, struct thread *thread, int64_t ts, unsigned flags);
void python_functions_free(struct process *process);
