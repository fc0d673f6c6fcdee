#include "base/interner.h"

#include "base/hash.h"

static uint32_t *find_slot(const struct interner *interner, const void *bytes, size_t size,
                           uint32_t hash)
{
    size_t mask = interner->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &interner->slots[at];
        if (!*slot)
            return slot;
        const struct interned *entry = &interner->entries.items[*slot - 1];
        if (entry->hash == hash && entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            return slot;
    }
}

static void grow(struct interner *interner)
{
    free(interner->slots);
    interner->slot_count = MAX(interner->slot_count * 2, 16);
    interner->slots = xcalloc(interner->slot_count, sizeof *interner->slots);
    uint32_t number = 0;
    vec_each (entry, &interner->entries)
        *find_slot(interner, entry->bytes, entry->size, entry->hash) = ++number;
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
    if (!interner->slot_count)
        return INTERNER_ABSENT;
    return *find_slot(interner, bytes, size, (uint32_t)hash_bytes(0, bytes, size)) - 1;
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *is_new)
{
    if (interner->entries.count * 2 >= interner->slot_count)
        grow(interner);
    uint32_t hash = (uint32_t)hash_bytes(0, bytes, size);
    uint32_t *slot = find_slot(interner, bytes, size, hash);
    if (is_new)
        *is_new = !*slot;
    if (!*slot) {
        const char *copy = arena_copy(&interner->arena, bytes, size);
        *vec_push(&interner->entries) = (struct interned){copy, (uint32_t)size, hash};
        interner->bytes_held += size + 2 * sizeof(struct interned);
        *slot = (uint32_t)interner->entries.count;
    }
    return *slot - 1;
}

const char *interner_keep(struct interner *interner, const char *text)
{
    if (!text)
        return NULL;
    uint32_t number = interner_add(interner, text, strlen(text), NULL);
    return interner->entries.items[number].bytes;
}

void interner_free(struct interner *interner)
{
    vec_free(&interner->entries);
    free(interner->slots);
    arena_free(&interner->arena);
    *interner = (struct interner){0};
}
