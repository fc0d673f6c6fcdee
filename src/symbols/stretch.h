/* Finding an address among stretches of memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What the items of such a list begin with. */
struct stretch {
    uint64_t start, end;
};

static inline int stretch_compare(const void *a, const void *b)
{
    uint64_t first = ((const struct stretch *)a)->start,
             second = ((const struct stretch *)b)->start;
    return (first > second) - (first < second);
}

static inline const void *stretch_holding(const void *items, size_t count, size_t item_size,
                                          uint64_t address)
{
    const struct stretch *found = NULL;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct stretch *item = (const void *)((const char *)items + middle * item_size);
        if (item->start <= address) {
            found = item;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}

/* Of a VEC in order of start; NULL if none holds it. */
#define STRETCH_HOLDING(v, address) \
    stretch_holding((v)->items, (v)->count, sizeof *(v)->items, address)
