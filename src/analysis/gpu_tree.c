/* The device rows as the timeline shows them. */
#include <inttypes.h>

#include "analysis/device_rows.h"
#include "analysis/names.h"
#include "analysis/reports.h"

struct children {
    const struct track **items;
    size_t count, capacity;
};

struct device_tree {
    const struct catalog *catalog;
    struct summary *work;
    struct children *children; /* by track, as shown */
    struct kernel_names names;
};

struct visit {
    const struct track *track;
    int depth;
};

static int compare_rows(const void *a, const void *b, void *work)
{
    return device_rows_compare(work, *(const struct track *const *)a,
                               *(const struct track *const *)b);
}

static bool is_kernel_row(const struct track *track)
{
    return strcmp(track->kind, "kernel") == 0;
}

static void write_row(const struct device_tree *tree, struct visit visit, struct table_sink *sink)
{
    const struct track *track = visit.track;
    const char *own =
        is_kernel_row(track) ? kernel_names_get(&tree->names, track->name) : track->name;
    char *name = visit.depth ? xformat("%*s%s", 2 * visit.depth, "", own)
                             : xformat("Device %" PRId64 " of pid %" PRId64 ": %s", track->device,
                                       track->pid, own);
    const struct summary *work = &tree->work[track->id];
    struct cell cells[] = {cell_real(device_row_share(tree->catalog, tree->work, track)),
                           cell_int(work->busy), cell_int(work->count), cell_text(name)};
    sink->row(sink, cells);
    free(name);
}

static void write_device(const struct device_tree *tree, const struct track *device,
                         struct table_sink *sink)
{
    VEC(struct visit) waiting = {0};
    *vec_push(&waiting) = (struct visit){device, 0};
    while (waiting.count) {
        struct visit visit = waiting.items[--waiting.count];
        write_row(tree, visit, sink);
        struct children *children = &tree->children[visit.track->id];
        if (children->count)
            qsort_r(children->items, children->count, sizeof *children->items, compare_rows,
                    tree->work);
        for (size_t i = children->count; i-- > 0;)
            *vec_push(&waiting) = (struct visit){children->items[i], visit.depth + 1};
    }
    vec_free(&waiting);
}

static void write_devices(struct store *store, const struct analysis_input *input,
                          struct table_sink *sink)
{
    const struct catalog *catalog = &store->catalog;
    struct device_tree tree = {
        .catalog = catalog,
        .work = device_rows_add_up(store, input->window),
        .children = xcalloc(catalog->tracks.count, sizeof *tree.children),
    };
    vec_each (track, &catalog->tracks) {
        if (!tree.work[track->id].count || (track->flags & TRACK_FOLDED))
            continue;
        *vec_push(&tree.children[shown_parent(catalog, track)]) = track;
        /* A kernel has a row in each stream that ran it, and the same name in all of them. */
        if (input->short_names && is_kernel_row(track))
            kernel_names_add(&tree.names, track->name);
    }
    kernel_names_shorten(&tree.names);
    vec_each (track, &catalog->tracks)
        if (tree.work[track->id].count && strcmp(track->kind, "device") == 0)
            write_device(&tree, track, sink);

    for (size_t id = 0; id < catalog->tracks.count; id++)
        vec_free(&tree.children[id]);
    kernel_names_free(&tree.names);
    free(tree.children);
    free(tree.work);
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
