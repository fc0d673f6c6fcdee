/* What CUPTI's records mean, for those about work on a device. */
#pragma once

#include "record/cuda/state.h"

/* It came `now`. Records of other kinds are ignored. */
void cuda_add_work(struct cuda *cuda, const union cupti_record *record, const char *name,
                   int64_t now);
void cuda_work_free(struct cuda *cuda);
