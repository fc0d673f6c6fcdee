/* Sorts any number of rows in bounded memory, by row_compare, through a scratch report.
 * Importers use it for what can be made sense of only in order. Only `ts`, `dur`, `id` and `peer`
 * have a meaning here; the rest, and the arguments, come back as they were. */
#pragma once

#include "store/cursor.h"
#include "store/writer.h"

/* A zeroed sorter is empty. */
struct sorter {
    struct store_writer *writer;
    struct series_writer *series;
    uint64_t count;
    struct store *sorted;
    struct cursor cursor;
    int failure; /* the errno of a failed write */
};

/* Rows with equal `ts` come back in order of `id`, so give each its own if their order matters.
 * `dur` must be 0. */
void sorter_add(struct sorter *sorter, const struct row *row, const struct arg *args);
/* NULL at the end. No row may be added after the first call. */
const struct row *sorter_next(struct sorter *sorter, const struct arg **args);
/* Gives the errno that lost rows, or 0. */
int sorter_free(struct sorter *sorter);
