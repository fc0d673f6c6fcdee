/* Growable arrays. A zeroed one is empty; growing moves the items. */
#pragma once

#include "base/memory.h"

#define VEC(...) \
    struct { \
        __VA_ARGS__ *items; \
        size_t count, capacity; \
    }

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) RETURNS_NONNULL;

#define vec_reserve(v, extra) \
    (UNLIKELY(!(v)->items || (v)->count + (extra) > (v)->capacity) \
         ? (void)((v)->items = vec_grow((v)->items, &(v)->capacity, (v)->count + (extra), \
                                        sizeof *(v)->items)) \
         : (void)0)

/* Appends an uninitialised item and gives its address. */
#define vec_push(v) (vec_reserve(v, 1), &(v)->items[(v)->count++])

/* Grows to at least `wanted` items, the new ones zeroed. */
#define vec_extend(v, wanted) \
    do { \
        if ((v)->count < (size_t)(wanted)) { \
            size_t added_ = (size_t)(wanted) - (v)->count; \
            vec_reserve(v, added_); \
            memset((v)->items + (v)->count, 0, added_ * sizeof *(v)->items); \
            (v)->count += added_; \
        } \
    } while (0)

/* Removes an item by moving the last one into its place. */
#define vec_remove_unordered(v, index) ((v)->items[index] = (v)->items[--(v)->count])

#define vec_remove_first(v, removed) \
    do { \
        size_t removed_ = (removed); \
        if (removed_ && ((v)->count -= removed_)) \
            memmove((v)->items, (v)->items + removed_, (v)->count * sizeof *(v)->items); \
    } while (0)

#define vec_last(v) ((v)->items[(v)->count - 1])
#define vec_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

#define vec_sort(v, compare) \
    ((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)

#define vec_each(item, v) \
    for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->count; item++)
