/* The memory that kernels can reach. It lies in this process, so its addresses are real ones. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"
#include "model/memory_kind.h"

struct region {
    char *start;
    uint64_t size;
    enum memory_kind kind;
    bool is_foreign; /* the program's own, registered */
    _Atomic bool is_touched; /* by the kernel that is running */
};

struct device_memory {
    char *start;
    uint64_t size, cursor, used;
    VEC(struct region) regions; /* by address */
    char *heap; /* for malloc in kernels */
    uint64_t heap_size, heap_used, heap_blocks;
};

bool device_memory_open(struct device_memory *memory, uint64_t size);
/* Zeroed, and apart from its neighbours. NULL if there is no room. */
char *device_memory_take(struct device_memory *memory, uint64_t size, enum memory_kind kind);
bool device_memory_register(struct device_memory *memory, char *start, uint64_t size);
void device_memory_release(struct device_memory *memory, struct region *region);

/* The last that begins at or before the address, or NULL. It lasts until one is added or released.
 */
struct region *region_before(const struct device_memory *memory, uint64_t address);
/* NULL unless one holds all those bytes. */
struct region *region_holding(const struct device_memory *memory, uint64_t address, uint64_t size);
