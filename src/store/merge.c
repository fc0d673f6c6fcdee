#include "store/merge.h"

static bool has_earlier_row(const void *a, const void *b)
{
    return row_compare(((const struct merge_source *)a)->row,
                       ((const struct merge_source *)b)->row) < 0;
}

static void close_source(struct merge_source *source)
{
    cursor_close(&source->cursor);
    free(source);
}

void merge_init(struct merge *merge)
{
    *merge = (struct merge){.sources.precedes = has_earlier_row};
}

void merge_add(struct merge *merge, struct store *store, const struct series *series,
               struct filter filter)
{
    struct merge_source *source = NEW(struct merge_source);
    cursor_open(&source->cursor, store, series, filter);
    source->cursor.skips_args = merge->skips_args;
    source->row = cursor_next(&source->cursor);
    if (source->row)
        heap_push(&merge->sources, source);
    else
        close_source(source);
}

const struct merge_source *merge_next(struct merge *merge)
{
    struct merge_source *last = merge->started ? heap_top(&merge->sources) : NULL;
    merge->started = true;
    if (last && (last->row = cursor_next(&last->cursor))) {
        __builtin_prefetch(last->row + 2); /* the CPU does not follow this many sources itself */
        heap_sink_top(&merge->sources);
    } else if (last) {
        close_source(heap_pop(&merge->sources));
    }
    return heap_top(&merge->sources);
}

void merge_free(struct merge *merge)
{
    vec_each (source, &merge->sources.nodes)
        close_source(*source);
    vec_free(&merge->sources.nodes);
}
