/* Numbers distinct byte strings 0, 1, 2, ... in order of arrival. A zeroed interner is empty. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vec.h"

#define INTERNER_ABSENT UINT32_MAX

struct interned {
    const char *bytes; /* followed by a NUL; never moves */
    uint32_t size, hash;
};

struct interner {
    VEC(struct interned) entries;
    uint32_t *slots; /* entry number + 1 */
    size_t slot_count;
    size_t bytes_held;
    struct arena arena;
};

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *is_new);
/* A copy of `text` that lives as long as the interner. NULL stays NULL. */
const char *interner_keep(struct interner *interner, const char *text);
void interner_free(struct interner *interner);
