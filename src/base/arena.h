/* Many small allocations with one lifetime. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *newest;
    size_t used;
};

void *arena_alloc(struct arena *arena, size_t size);
/* The copy is followed by a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
void arena_free(struct arena *arena);
