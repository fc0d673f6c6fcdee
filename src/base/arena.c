#include "base/arena.h"

#include <stdalign.h>

#include "base/memory.h"

#ifdef __SANITIZE_ADDRESS__
#define CHUNK_SIZE 0 /* one allocation each, so that overruns are caught */
#else
#define CHUNK_SIZE (64 * KIB)
#endif

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    alignas(8) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || size > arena->newest->size - arena->used) {
        size_t capacity = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        struct arena_chunk *chunk = xmalloc(sizeof *chunk + capacity);
        chunk->older = arena->newest;
        chunk->size = capacity;
        *arena = (struct arena){.newest = chunk};
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
