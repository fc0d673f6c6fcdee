/* Walks several series as one, in order of start: how a row that rolls others up is read. */
#pragma once

#include "base/heap.h"
#include "store/cursor.h"

struct merge_source {
    struct cursor cursor;
    const struct row *row;
};

struct merge {
    struct heap sources;
    bool started;
    bool skips_args; /* may be set before the first merge_add */
};

void merge_init(struct merge *merge);
/* Only before the first merge_next. */
void merge_add(struct merge *merge, struct store *store, const struct series *series,
               struct filter filter);
/* The source whose row comes next, until the next call; NULL at the end. */
const struct merge_source *merge_next(struct merge *merge);
void merge_free(struct merge *merge);
