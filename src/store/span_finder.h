/* Finds the spans that links name. It keeps its place in each series, so spans that are asked for
 * in about the order of their starts cost no more than a scan. */
#pragma once

#include "store/cursor.h"

struct span_finder {
    struct store *store;
    struct map places; /* by series */
    size_t held_bytes;
};

/* NULL if there is none. The row lasts until the next search. */
const struct row *span_finder_find(struct span_finder *finder, uint64_t id, int64_t ts);
/* The finder can be used again. */
void span_finder_free(struct span_finder *finder);
