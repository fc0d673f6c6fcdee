#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_mix(0, key) & (map->capacity - 1);
}

static struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 8);
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    map_each (slot, &old)
        *find(map, slot->key) = *slot;
    free(old.slots);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : NULL;
}

void *map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = find(map, key);
    void *previous = slot->value;
    *slot = (struct map_slot){key, value};
    map->count += !previous;
    return previous;
}

void *map_remove(struct map *map, uint64_t key)
{
    struct map_slot *hole = map->count ? find(map, key) : NULL;
    if (!hole || !hole->value)
        return NULL;
    void *value = hole->value;
    size_t mask = map->capacity - 1;
    size_t empty = (size_t)(hole - map->slots);

    /* Pull back the entries that probed past the hole, so that no tombstone is needed. */
    for (size_t at = (empty + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        size_t home = home_of(map, map->slots[at].key);
        if (((at - home) & mask) >= ((at - empty) & mask)) {
            map->slots[empty] = map->slots[at];
            empty = at;
        }
    }
    map->slots[empty].value = NULL;
    map->count--;
    return value;
}

void map_free(struct map *map, void (*release)(void *))
{
    if (release)
        map_each (slot, map)
            release(slot->value);
    free(map->slots);
    *map = (struct map){0};
}
