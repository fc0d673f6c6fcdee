/* A hash map from 64-bit keys to pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, uint64_t key);
/* `value` must not be NULL. Both return the value that the key had, or NULL. */
void *map_put(struct map *map, uint64_t key, void *value);
void *map_remove(struct map *map, uint64_t key);
/* Calls `release`, if given, on each value. */
void map_free(struct map *map, void (*release)(void *));

/* The map must not change during the loop. */
#define map_each(slot, map) \
    for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->capacity; \
         slot++) \
        if (slot->value)
