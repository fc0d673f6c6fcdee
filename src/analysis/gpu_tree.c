/* The device rows as the timeline shows them, from the summary trees alone. */
#include <inttypes.h>

#include "analysis/names.h"
#include "analysis/reports.h"

struct row_total {
    const struct track *track;
    const char *name;
    struct summary work;
    VEC(struct row_total *) children; /* as shown: those of a folded row take its place */
};

static void add_up(struct row_total *totals, struct store *store, struct filter window)
{
    series_each (series, store_all_series(store)) {
        const struct track *track = totals[series->track].track;
        /* Nested projections would count the same time again. */
        if (series->shape != SHAPE_SPAN || track->device == NO_VALUE ||
            (series->lane && (track->flags & TRACK_DERIVED)))
            continue;
        struct summary summary = store_summarize(store, series, window);
        for (;; track = totals[track->parent].track) {
            summary_merge(&totals[track->id].work, &summary);
            if (!(track->flags & TRACK_ROLLS_UP))
                break;
        }
    }
}

static int display_rank(const struct row_total *total)
{
    return total->track->flags & TRACK_MIRRORS_PARENT ? 0
           : total->track->flags & TRACK_DERIVED      ? 2
                                                      : 1;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row_total *a = *(struct row_total *const *)left;
    const struct row_total *b = *(struct row_total *const *)right;
    if (display_rank(a) != display_rank(b))
        return display_rank(a) - display_rank(b);
    return a->work.busy != b->work.busy ? COMPARE(b->work.busy, a->work.busy)
                                        : COMPARE(a->track->id, b->track->id);
}

/* A projected range includes the gaps between its work, so its parent's gaps count too. */
static double percent_of(const struct row_total *row, const struct row_total *parent)
{
    int64_t whole = row->track->flags & TRACK_DERIVED
                        ? wrapping_sub(parent->work.end, parent->work.first_ts)
                        : parent->work.busy;
    return whole ? 100 * (double)row->work.busy / (double)whole : 0;
}

struct visit {
    struct row_total *row;
    const struct row_total *parent;
    int depth;
};

static void write_device(struct row_total *device, struct table_sink *sink)
{
    VEC(struct visit) waiting = {0};
    *vec_push(&waiting) = (struct visit){device, device, 0};
    while (waiting.count) {
        struct visit visit = waiting.items[--waiting.count];
        struct row_total *row = visit.row;
        char *name = visit.depth ? xformat("%*s%s", 2 * visit.depth, "", row->name)
                                 : xformat("Device %" PRId64 " of pid %" PRId64 ": %s",
                                           row->track->device, row->track->pid, row->track->name);

        struct cell cells[] = {cell_real(percent_of(row, visit.parent)), cell_int(row->work.busy),
                               cell_int(row->work.count), cell_text(name)};
        sink->row(sink, cells);
        free(name);

        vec_sort(&row->children, compare_rows);
        for (size_t i = row->children.count; i-- > 0;)
            *vec_push(&waiting) = (struct visit){row->children.items[i], row, visit.depth + 1};
    }
    vec_free(&waiting);
}

/* A kernel has a row in each stream that ran it, and the same name in all of them. */
static void shorten_kernel_rows(struct row_total *totals, size_t count, struct kernel_names *names)
{
    for (struct row_total *row = totals; row < totals + count; row++)
        if (row->work.count && strcmp(row->track->kind, "kernel") == 0)
            kernel_names_add(names, row->name);
    kernel_names_shorten(names);
    for (struct row_total *row = totals; row < totals + count; row++)
        if (row->work.count && strcmp(row->track->kind, "kernel") == 0)
            row->name = kernel_names_get(names, row->name);
}

static void write_devices(struct store *store, const struct analysis_input *input,
                          struct table_sink *sink)
{
    size_t count = store->catalog.tracks.count;
    struct row_total *totals = xcalloc(count, sizeof *totals);
    for (size_t id = 0; id < count; id++) {
        totals[id].track = &store->catalog.tracks.items[id];
        totals[id].name = totals[id].track->name;
    }
    add_up(totals, store, input->window);
    struct kernel_names names = {0};
    if (input->short_names)
        shorten_kernel_rows(totals, count, &names);

    for (struct row_total *row = totals + 1; row < totals + count; row++) {
        struct row_total *parent = &totals[row->track->parent];
        if (row->track->flags & TRACK_MIRRORS_PARENT)
            row->work = parent->work;
        while (parent->track->flags & TRACK_FOLDED)
            parent = &totals[parent->track->parent];
        if (row->work.count && !(row->track->flags & TRACK_FOLDED))
            *vec_push(&parent->children) = row;
    }
    for (struct row_total *row = totals; row < totals + count; row++)
        if (row->work.count && strcmp(row->track->kind, "device") == 0)
            write_device(row, sink);
    for (struct row_total *row = totals; row < totals + count; row++)
        vec_free(&row->children);
    kernel_names_free(&names);
    free(totals);
}

void report_gpu_tree(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Time (%)", COLUMN_PERCENT, 0, "share of the parent row's time"},
        {"Total Time (ns)", COLUMN_NS, 0, "sum of the durations in and under the row"},
        {"Count", COLUMN_COUNT, 0, "how many spans those are"},
        {"Row", COLUMN_TEXT, 0, "the row's name, indented by its level"},
    };
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < input->store_count; i++)
        write_devices(input->stores[i], input, sink);
    sink->end(sink);
}
