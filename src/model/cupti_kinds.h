/* CUPTI's kinds of copy and of memory, which it gives the recorder and which other tools store. */
#pragma once

#include "model/device.h"

struct cupti_copy_kind {
    struct work_type type; /* with a name, a migration of managed memory, which no call launches */
    const char *from_remark, *to_remark; /* what its type cannot say of a side, or NULL */
};

/* Memory is numbered from 1 for pageable. Unknown numbers give unknown kinds. */
struct cupti_copy_kind cupti_copy_kind(uint64_t copy, uint64_t from_memory, uint64_t to_memory);
/* NULL if it is not known. */
const char *cupti_memory_name(uint64_t memory);

enum { CUPTI_MIGRATION_TO_DEVICE = 11, CUPTI_MIGRATION_TO_HOST, CUPTI_MIGRATION_BETWEEN_DEVICES };
