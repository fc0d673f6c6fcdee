#include "analysis/span_args.h"

static size_t index_of(struct span_args *args, struct store *store, uint32_t key)
{
    struct span_arg_slot *slot = &args->cache[key % COUNT_OF(args->cache)];
    if (slot->store != store || slot->key != key) {
        const char *name = store_string(store, key);
        *slot = (struct span_arg_slot){store, key, args->count};
        for (size_t i = 0; name && i < args->count; i++)
            if (args->keys[i] && strcmp(args->keys[i], name) == 0)
                slot->index = i;
    }
    return slot->index;
}

void span_args_read(struct span_args *args, const struct cursor *cursor, const struct row *span,
                    struct cell *cells)
{
    memset(cells, 0, args->count * sizeof *cells);
    const struct arg *stored = cursor_args(cursor, span);
    for (size_t i = 0; i < span->arg_count; i++) {
        size_t index = index_of(args, cursor->store, stored[i].key);
        int64_t value = stored[i].value;
        if (index == args->count)
            continue;
        cells[index] = stored[i].type == ARG_TEXT
                           ? cell_text(store_string(cursor->store, (uint32_t)value))
                       : stored[i].type == ARG_REAL ? cell_real(bits_double(value))
                                                    : cell_int(value);
    }
}
