#include "store/cursor.h"

void cursor_open(struct cursor *cursor, struct store *store, const struct series *series,
                 struct filter filter)
{
    *cursor = (struct cursor){
        .store = store,
        .series = series,
        .filter = filter,
        .keeps_blocks = !filter_all_pass(&filter, &series->root.summary) ||
                        series->root.summary.count <= (int64_t)4 * CHUNK_ROWS,
    };
}

void cursor_close(struct cursor *cursor)
{
    if (!cursor->store)
        return;
    cache_release(&cursor->store->cache, cursor->block);
    while (cursor->depth)
        cache_release(&cursor->store->cache, cursor->path[--cursor->depth].node);
    *cursor = (struct cursor){0};
}

const struct tree_entry *cursor_next_entry(struct cursor *cursor)
{
    if (!cursor->started && cursor->series) {
        cursor->started = true;
        const struct tree_entry *root = &cursor->series->root;
        return filter_may_pass(&cursor->filter, &root->summary) ? root : NULL;
    }
    while (cursor->depth) {
        struct cached *node = cursor->path[cursor->depth - 1].node;
        size_t *next = &cursor->path[cursor->depth - 1].next;
        while (*next < node->node.entries.count) {
            size_t index = cursor->backwards ? node->node.entries.count - 1 - *next : *next;
            const struct tree_entry *entry = &node->node.entries.items[index];
            ++*next;
            if (filter_may_pass(&cursor->filter, &entry->summary))
                return entry;
        }
        cache_release(&cursor->store->cache, node);
        cursor->depth--;
    }
    return NULL;
}

static void enter_node(struct cursor *cursor, const struct tree_entry *entry)
{
    if (cursor->depth == TREE_LEVELS)
        return;
    struct cached *node = store_hold_node(cursor->store, cursor->series, entry);
    node->worth_keeping |= cursor->keeps_blocks;
    cursor->path[cursor->depth].node = node;
    cursor->path[cursor->depth++].next = 0;
}

const struct tree_entry *cursor_next_leaf(struct cursor *cursor)
{
    const struct tree_entry *entry;
    while ((entry = cursor_next_entry(cursor)) && entry->level > 0)
        enter_node(cursor, entry);
    return entry;
}

/* Narrows the slice by binary search where it can, since joins look up one row at a time. */
static void narrow_slice(struct cursor *cursor, const struct summary *summary)
{
    const struct filter *filter = &cursor->filter;
    bool ids_ascend = filter->min_id == filter->max_id && cursor->block->ids_ascend;
    if (!ids_ascend && summary->first_ts >= filter->min_ts && summary->last_ts <= filter->max_ts)
        return;
    const struct row *low = cursor->next, *high = cursor->end;
    while (low < high) {
        const struct row *middle = low + (high - low) / 2;
        if (ids_ascend ? (int64_t)middle->id < filter->min_id : middle->ts < filter->min_ts)
            low = middle + 1;
        else
            high = middle;
    }
    cursor->next = low;
    while (high < cursor->end &&
           (ids_ascend ? (int64_t)high->id <= filter->max_id : high->ts <= filter->max_ts))
        high++;
    cursor->end = high;
}

static bool load_leaf(struct cursor *cursor, const struct tree_entry *leaf)
{
    if (!cursor->block || cursor->block->offset != (uint64_t)leaf->offset) {
        cache_release(&cursor->store->cache, cursor->block);
        cursor->block = store_hold_rows(cursor->store, leaf, !cursor->skips_args);
        cursor->block->worth_keeping |= cursor->keeps_blocks;
    }
    const struct batch *batch = &cursor->block->batch;
    uint64_t first = (uint64_t)leaf->first_row - cursor->block->head.first_row;
    cursor->next = cursor->end = NULL;
    if (first >= batch->rows.count || (uint64_t)leaf->summary.count > batch->rows.count - first) {
        store_report_lost_rows(cursor->store, cursor->series, leaf, leaf->summary.count);
        return false;
    }
    cursor->next = batch->rows.items + first;
    cursor->end = cursor->next + leaf->summary.count;
    cursor->slice_passes = filter_all_pass(&cursor->filter, &leaf->summary);
    if (!cursor->slice_passes)
        narrow_slice(cursor, &leaf->summary);
    return true;
}

bool cursor_enter(struct cursor *cursor, const struct tree_entry *entry)
{
    if (entry->level == 0)
        return load_leaf(cursor, entry);
    enter_node(cursor, entry);
    return false;
}

bool cursor_load_slice(struct cursor *cursor)
{
    for (const struct tree_entry *leaf; (leaf = cursor_next_leaf(cursor));)
        if (load_leaf(cursor, leaf))
            return true;
    return false;
}

struct summary store_summarize(struct store *store, const struct series *series,
                               struct filter filter)
{
    struct summary total = {0};
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter);
    cursor.skips_args = true;
    for (const struct tree_entry *entry; (entry = cursor_next_entry(&cursor));) {
        if (filter_all_pass(&filter, &entry->summary))
            summary_merge(&total, &entry->summary);
        else if (cursor_enter(&cursor, entry))
            for (const struct row *row = cursor.next; row != cursor.end; row++) {
                struct summary one =
                    summary_of_rows(row, filter_passes(&filter, row), series->shape);
                summary_merge(&total, &one);
            }
    }
    cursor_close(&cursor);
    return total;
}

static bool find_row(struct store *store, const struct series *series, struct filter filter,
                     bool backwards, struct row *out)
{
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter);
    cursor.skips_args = cursor.keeps_blocks = true;
    cursor.backwards = backwards;
    bool found = false;
    for (const struct tree_entry *entry; !found && (entry = cursor_next_entry(&cursor));) {
        if (!cursor_enter(&cursor, entry))
            continue;
        while (!found && cursor.next != cursor.end) {
            const struct row *row = backwards ? --cursor.end : cursor.next++;
            found = filter_passes(&filter, row);
            if (found)
                *out = *row;
        }
    }
    cursor_close(&cursor);
    return found;
}

bool store_first_row(struct store *store, const struct series *series, struct filter filter,
                     struct row *out)
{
    return find_row(store, series, filter, false, out);
}

bool store_last_row(struct store *store, const struct series *series, struct filter filter,
                    struct row *out)
{
    return find_row(store, series, filter, true, out);
}

void store_verify(struct store *store)
{
    series_each (series, store_all_series(store)) {
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        int64_t checked_offset = 0;
        bool intact = true;
        for (const struct tree_entry *leaf; (leaf = cursor_next_leaf(&cursor));) {
            if (leaf->offset != checked_offset)
                intact = block_read(&store->file, (uint64_t)leaf->offset, &store->block);
            checked_offset = leaf->offset;
            if (!intact)
                store_report_lost_rows(store, series, leaf, leaf->summary.count);
        }
        cursor_close(&cursor);
    }
    store_verify_names(store);
}
