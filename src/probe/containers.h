/* Locks, lists and maps for the sources. Zeros are an empty one of each. They stay as they were if
 * there is no memory. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"
#include "probe/heap.h"

/* Not a pthread mutex, whose waits would be recorded as the program's. */
struct lock {
    _Atomic uint32_t state;
};

struct lock *lock_take(struct lock *lock);
void lock_release(struct lock *const *lock);

/* Holds the lock until the enclosing block ends. */
#define HOLD(lock_) \
    struct lock *const held_lock __attribute__((cleanup(lock_release), unused)) = lock_take(lock_)

#define LIST(type) \
    struct { \
        type *items; \
        uint32_t count, capacity; \
    }

bool list_grow(void *items_address, uint32_t *capacity, size_t needed, size_t item_size);

#define list_reserve(list, extra) \
    ((size_t)(list)->count + (extra) <= (list)->capacity || \
     list_grow(&(list)->items, &(list)->capacity, (size_t)(list)->count + (extra), \
               sizeof(__typeof__(*(list)->items))))
/* False if there is no memory. */
#define list_add(list, item) \
    (list_reserve(list, 1) && ((list)->items[(list)->count++] = (item), true))
#define list_each(item, list) \
    for (__typeof__(*(list)->items) *item = (list)->items; \
         item && item < (list)->items + (list)->count; item++)

/* From handles to values. Neither may be 0. */
struct handle_map {
    struct handle_slot {
        uint64_t key, value;
    } * slots;
    size_t count, capacity;
};

/* 0 if there is none. */
uint64_t handle_map_get(const struct handle_map *map, uint64_t key);
uint64_t handle_map_remove(struct handle_map *map, uint64_t key);
bool handle_map_put(struct handle_map *map, uint64_t key, uint64_t value);
