#include "record/labels.h"

void labels_forget(struct labels *labels)
{
    memset(labels->slots, 0, sizeof labels->slots);
}

struct scope labels_scope(struct labels *labels, enum wire_source source, const char *domain)
{
    char *key = xformat("%c%s", '0' + source, domain);
    uint32_t index = interner_add(&labels->scopes, key, strlen(key), NULL);
    free(key);
    return (struct scope){index + 1, source, labels->scopes.entries.items[index].bytes + 1};
}

uint32_t labels_add_key(struct labels *labels, enum wire_key key)
{
#define KEY_NAME(name) #name,
    static const char *const names[WIRE_KEY_COUNT] = {WIRE_KEYS(KEY_NAME)};
    return labels->keys[key] = model_string(labels->model, names[key]);
}

uint32_t labels_add(struct labels *labels, const struct scope *scope, const char *name,
                    size_t units, uint32_t color, struct label_slot *slot)
{
    size_t size = units * WIRE_UNIT;
    char local[512];
    char *copy = size < sizeof local ? local : xmalloc(size + 1);
    memcpy(copy, name, size);
    copy[size] = '\0';
    /* Annotations go straight into spans, while other sources may keep their labels. */
    uint32_t label = (scope->source == WIRE_SOURCE_NVTX ? model_passing_label : model_label)(
        labels->model, (struct label){copy, wire_source_name(scope->source), scope->domain, color});
    if (slot) {
        *slot = (struct label_slot){label, scope->number, color, (uint32_t)units, {0}};
        memcpy(slot->words, copy, size);
    }
    if (copy != local)
        free(copy);
    return label;
}
