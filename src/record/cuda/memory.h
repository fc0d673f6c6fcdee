/* What CUPTI's records mean, for those about allocations, pools and unified memory. */
#pragma once

#include "record/cuda/state.h"

/* It came `now`. Records of other kinds are ignored. */
void cuda_add_memory_record(struct cuda *cuda, const union cupti_record *record, const char *name,
                            int64_t now);
void cuda_add_refusal(struct cuda *cuda, const struct cuda_call *call, enum memory_pool pool,
                      uint64_t size, int64_t ts);
/* Stores the changes up to that time, in their order. */
void cuda_store_memory_changes(struct cuda *cuda, int64_t until);
void cuda_memory_free(struct cuda *cuda);
