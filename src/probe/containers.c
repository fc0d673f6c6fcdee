#include "probe/containers.h"

#include <linux/futex.h>

#include "probe/guest.h"

enum { UNLOCKED, LOCKED, CONTENDED };

struct lock *lock_take(struct lock *lock)
{
    uint32_t expected = UNLOCKED;
    if (atomic_compare_exchange_strong(&lock->state, &expected, LOCKED))
        return lock;
    KEEP_ERRNO;
    while (atomic_exchange(&lock->state, CONTENDED) != UNLOCKED)
        syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL, NULL, 0);
    return lock;
}

void lock_release(struct lock *const *lock)
{
    if (atomic_exchange(&(*lock)->state, UNLOCKED) == CONTENDED)
        syscall(SYS_futex, &(*lock)->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

bool list_grow(void *items_address, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = MAX(needed, 2 * (size_t)*capacity + 4);
    void *old, *items = larger <= UINT32_MAX ? heap_take(larger, item_size) : NULL;
    if (!items)
        return false;
    memcpy(&old, items_address, sizeof old);
    if (old)
        memcpy(items, old, *capacity * item_size);
    heap_give_back(old);
    memcpy(items_address, &items, sizeof items);
    *capacity = (uint32_t)larger;
    return true;
}

static size_t home_of(const struct handle_map *map, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it belongs. */
static struct handle_slot *slot_of(const struct handle_map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

uint64_t handle_map_get(const struct handle_map *map, uint64_t key)
{
    return map->count ? slot_of(map, key)->value : 0;
}

uint64_t handle_map_remove(struct handle_map *map, uint64_t key)
{
    uint64_t value = handle_map_get(map, key);
    if (!value)
        return 0;
    size_t mask = map->capacity - 1, hole = (size_t)(slot_of(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].key; at = (at + 1) & mask)
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    map->slots[hole] = (struct handle_slot){0};
    map->count--;
    return value;
}

static bool grow(struct handle_map *map)
{
    struct handle_map larger = {.count = map->count, .capacity = MAX(2 * map->capacity, 16)};
    if (!(larger.slots = heap_take(larger.capacity, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *slot_of(&larger, map->slots[i].key) = map->slots[i];
    heap_give_back(map->slots);
    *map = larger;
    return true;
}

bool handle_map_put(struct handle_map *map, uint64_t key, uint64_t value)
{
    if (!key || !value || (2 * map->count >= map->capacity && !grow(map)))
        return false;
    struct handle_slot *slot = slot_of(map, key);
    map->count += !slot->key;
    *slot = (struct handle_slot){key, value};
    return true;
}
