/* From a name on the wire to a label in the report. A cache spares most events the dictionary. */
#pragma once

#include "model/model.h"
#include "wire/records.h"

enum { LABEL_CACHE_SLOTS = 2048, LABEL_CACHE_UNITS = 7 };

/* A source and a domain. */
struct scope {
    uint32_t number; /* from 1 */
    enum wire_source source;
    const char *domain;
};

struct label_slot {
    uint32_t label, scope, color, units;
    uint64_t words[2 * LABEL_CACHE_UNITS];
};

struct labels {
    struct model *model;
    struct interner scopes;
    uint32_t keys[WIRE_KEY_COUNT]; /* strings; 0 until used */
    struct label_slot slots[LABEL_CACHE_SLOTS];
};

/* Empties the cache, as model_turn_labels needs. */
void labels_forget(struct labels *labels);
struct scope labels_scope(struct labels *labels, enum wire_source source, const char *domain);
__attribute__((cold)) uint32_t labels_add_key(struct labels *labels, enum wire_key key);

static inline uint32_t labels_key(struct labels *labels, enum wire_key key)
{
    return LIKELY(labels->keys[key]) ? labels->keys[key] : labels_add_key(labels, key);
}

__attribute__((cold)) uint32_t labels_add(struct labels *labels, const struct scope *scope,
                                          const char *name, size_t units, uint32_t color,
                                          struct label_slot *slot);

/* `name` is `units` long, padded with zeros, and may be in shared memory. */
static ALWAYS_INLINE uint32_t labels_find(struct labels *labels, const struct scope *scope,
                                          const char *name, size_t units, uint32_t color)
{
    if (UNLIKELY(units > LABEL_CACHE_UNITS))
        return labels_add(labels, scope, name, units, color, NULL);
    uint64_t hash = (uint64_t)scope->number << 32 | color, pair[2];
    for (size_t unit = 0; unit < units; unit++) {
        memcpy(pair, name + unit * WIRE_UNIT, sizeof pair);
        hash =
            (hash ^ pair[0]) * 0x9e3779b97f4a7c15U + (pair[1] ^ hash >> 32) * 0xc2b2ae3d27d4eb4fU;
    }
    struct label_slot *slot = &labels->slots[hash >> 53];
    uint64_t differs =
        (slot->scope ^ scope->number) | (slot->color ^ color) | (slot->units ^ units);
    for (size_t unit = 0; unit < units; unit++) {
        memcpy(pair, name + unit * WIRE_UNIT, sizeof pair);
        differs |= (pair[0] ^ slot->words[2 * unit]) | (pair[1] ^ slot->words[2 * unit + 1]);
    }
    return LIKELY(!differs) ? slot->label : labels_add(labels, scope, name, units, color, slot);
}

_Static_assert(LABEL_CACHE_SLOTS == 1 << (64 - 53), "the hash's top bits choose the slot");
