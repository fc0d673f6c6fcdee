/* A binary min-heap of pointers. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct heap {
    VEC(void *) nodes;
    bool (*precedes)(const void *a, const void *b);
};

void heap_push(struct heap *heap, void *item);
void *heap_pop(struct heap *heap);
/* Restores the order after the top item's key has grown. */
void heap_sink_top(struct heap *heap);

static inline void *heap_top(const struct heap *heap)
{
    return heap->nodes.count ? heap->nodes.items[0] : NULL;
}
