/* Picks a table's cells out of the arguments of spans. */
#pragma once

#include "analysis/table.h"
#include "store/cursor.h"

struct span_args {
    const char *const *keys; /* may have gaps of NULL */
    size_t count;
    struct span_arg_slot {
        const struct store *store;
        uint32_t key;
        size_t index; /* among the keys, or their count */
    } cache[256];
};

/* Fills a cell for each key, NULL where the span lacks it. The span is the cursor's latest row,
 * and text lasts until a cursor moves. */
void span_args_read(struct span_args *args, const struct cursor *cursor, const struct row *span,
                    struct cell *cells);
