/* Calls that wait for their records. Those come late and in any order, so what a call means for
 * other calls is settled only when all before it have theirs. */
#pragma once

#include "record/cuda/state.h"

struct cuda_call *cuda_add_call(struct cuda *cuda, uint32_t correlation, enum wire_cuda_role role,
                                struct event_ref span);
/* NULL if there is no such call. */
struct cuda_call *cuda_find_call(const struct cuda *cuda, uint32_t correlation);
/* The same, and it notes that a record of that call came just now. */
struct cuda_call *cuda_hear_of_call(struct cuda *cuda, uint32_t correlation, int64_t now);
struct cuda_call_extras *cuda_call_extras(struct cuda_call *call);

/* Gives the time before which all calls are settled. */
int64_t cuda_settle_calls(struct cuda *cuda, int64_t now);
/* Settles the rest, counts the work that never came, and frees all. */
void cuda_calls_finish(struct cuda *cuda);
