/* Walks the rows of a series that pass a filter, reading only the blocks that may hold some. */
#pragma once

#include "store/reader.h"

/* All bounds are inclusive. */
struct filter {
    int64_t min_ts, max_ts, min_end;
    int64_t min_id, max_id;
};

#define FILTER_ALL ((struct filter){INT64_MIN, INT64_MAX, INT64_MIN, INT64_MIN, INT64_MAX})

static inline struct filter filter_by_id(uint64_t id)
{
    struct filter filter = FILTER_ALL;
    filter.min_id = filter.max_id = (int64_t)id;
    return filter;
}

/* What touches the time from `from` to `to`. */
static inline struct filter filter_by_time(int64_t from, int64_t to)
{
    struct filter filter = FILTER_ALL;
    filter.min_end = from;
    filter.max_ts = to;
    return filter;
}

static inline bool filter_all_pass(const struct filter *filter, const struct summary *summary)
{
    return summary->min_id >= filter->min_id && summary->max_id <= filter->max_id &&
           summary->first_ts >= filter->min_ts && summary->last_ts <= filter->max_ts &&
           summary->first_ts >= filter->min_end;
}

static inline bool filter_may_pass(const struct filter *filter, const struct summary *summary)
{
    return summary->max_id >= filter->min_id && summary->min_id <= filter->max_id &&
           summary->last_ts >= filter->min_ts && summary->first_ts <= filter->max_ts &&
           summary->end >= filter->min_end;
}

struct cursor {
    const struct row *next, *end; /* what is left of the current slice */
    struct cached *block;
    bool slice_passes; /* every row of it */
    bool keeps_blocks; /* the rows are likely to be wanted again */
    bool skips_args; /* cursor_args will not be called */
    bool backwards; /* entries come last first. For cursor_next_entry, not cursor_next */
    struct filter filter;

    struct store *store;
    const struct series *series;
    bool started;
    size_t depth;
    struct {
        struct cached *node;
        size_t next;
    } path[TREE_LEVELS];
};

void cursor_open(struct cursor *cursor, struct store *store, const struct series *series,
                 struct filter filter);
/* Also safe on a zeroed or closed cursor. */
void cursor_close(struct cursor *cursor);

/* For walks that can often make do with an entry's summary. This gives the next entry that may hold
 * passing rows, and what lies under it is skipped unless it is entered. */
const struct tree_entry *cursor_next_entry(struct cursor *cursor);
/* True if the entry is a leaf and its rows now lie from `next` to `end`; not all of them need pass.
 * A node's entries come next in the walk. */
bool cursor_enter(struct cursor *cursor, const struct tree_entry *entry);

/* The next leaf that may hold passing rows, without reading them; NULL at the end. */
const struct tree_entry *cursor_next_leaf(struct cursor *cursor);
bool cursor_load_slice(struct cursor *cursor);

static inline bool filter_passes(const struct filter *filter, const struct row *row)
{
    return (int64_t)row->id >= filter->min_id && (int64_t)row->id <= filter->max_id &&
           row->ts >= filter->min_ts && row->ts <= filter->max_ts &&
           row_end(row) >= filter->min_end;
}

/* The row lasts until the next call. NULL at the end. */
static inline const struct row *cursor_next(struct cursor *cursor)
{
    do {
        while (cursor->next != cursor->end) {
            const struct row *row = cursor->next++;
            if (cursor->slice_passes || filter_passes(&cursor->filter, row))
                return row;
        }
    } while (cursor_load_slice(cursor));
    return NULL;
}

static inline const struct arg *cursor_args(const struct cursor *cursor, const struct row *row)
{
    return batch_args(&cursor->block->batch, row);
}

/* Sums up the passing rows from the tree, reading rows only at the filter's edges. */
struct summary store_summarize(struct store *store, const struct series *series,
                               struct filter filter);

/* The first and the last row that pass. False if none does. */
bool store_first_row(struct store *store, const struct series *series, struct filter filter,
                     struct row *out);
bool store_last_row(struct store *store, const struct series *series, struct filter filter,
                    struct row *out);

/* Checks every block that the report needs, so that its diagnostics name all damage. */
void store_verify(struct store *store);
