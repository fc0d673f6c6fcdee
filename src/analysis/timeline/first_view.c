#include "analysis/timeline/first_view.h"

#include "analysis/device_rows.h"
#include "analysis/job/job.h"
#include "model/gpu_metrics.h"
#include "model/simulation.h"

enum { OPEN_PROCESSES = 4, OPEN_DEVICES = 2, OPEN_THREADS = 3, FEW_ROWS = 30 };

struct ordering {
    const struct outline *outline;
    const struct summary *work;
};

/* Among siblings. A thread's rows run from what the program meant to what the system did. */
static int rank_of(const struct outline_row *row)
{
    static const char *const kinds[] = {
        "gpu_metrics", "frames",       "pipelines",    "device",    "console",
        "process",     "memory_usage", "thread_state", "core",      "samples",
        "gil",         "gc",           "python",       "ranges",    "api",
        "driver_work", "os",           "flame_chart",  "thread",    "",
        "counters",    "counter",      "brief_calls",  "resources", "metrics",
        "overhead",    "cpus",
    };
    int unknown = 0;
    for (int rank = 0; rank < (int)COUNT_OF(kinds); rank++) {
        if (strcmp(row->kind, kinds[rank]) == 0)
            return rank;
        if (!*kinds[rank])
            unknown = rank;
    }
    return unknown;
}

static size_t rank_of_group(const struct outline_row *row)
{
    static const char *const groups[] = {"Compute", "Memory", "Caches",
                                         "Links",   "Other",  "Sensors"};
    size_t rank = 0;
    while (rank < COUNT_OF(groups) && strcmp(row->name, groups[rank]) != 0)
        rank++;
    return rank;
}

static bool is_device_work(const struct track *track)
{
    return track && track->device != NO_VALUE &&
           (track->flags & (TRACK_ROLLS_UP | TRACK_MIRRORS_PARENT | TRACK_DERIVED));
}

static int compare_siblings(const struct ordering *ordering, uint32_t left, uint32_t right)
{
    const struct outline *outline = ordering->outline;
    const struct outline_row *a = &outline->rows.items[left], *b = &outline->rows.items[right];
    const struct track *track_a = outline_track(outline, left);
    const struct track *track_b = outline_track(outline, right);
    if (is_device_work(track_a) != is_device_work(track_b))
        return is_device_work(track_a) ? -1 : 1;
    if (is_device_work(track_a))
        return device_rows_compare(ordering->work, track_a, track_b);
    if (rank_of(a) != rank_of(b))
        return rank_of(a) - rank_of(b);
    if (a->has_device != b->has_device)
        return a->has_device ? -1 : 1;
    if (strcmp(a->kind, METRIC_GROUP_ROW) == 0 && rank_of_group(a) != rank_of_group(b))
        return COMPARE(rank_of_group(a), rank_of_group(b));
    if ((strcmp(a->kind, "device") == 0 || strcmp(a->kind, GPU_METRICS_ROW) == 0) &&
        track_a->device != track_b->device)
        return COMPARE(track_a->device, track_b->device);
    bool is_process = strcmp(a->kind, "process") == 0;
    if (is_process && track_a->rank != track_b->rank)
        return COMPARE((uint64_t)track_a->rank, (uint64_t)track_b->rank);
    if ((strcmp(a->kind, "thread") == 0 || (is_process && !a->has_device)) &&
        a->events != b->events)
        return COMPARE(b->events, a->events);
    return COMPARE(left, right);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct outline_row *rows = ordering->outline->rows.items;
    return rows[a].parent != rows[b].parent ? COMPARE(rows[a].parent, rows[b].parent)
                                            : compare_siblings(ordering, a, b);
}

void first_view_order(const struct outline *outline, const struct summary *work,
                      struct outline_ids *rows)
{
    struct outline_ids by_parent = {0}, waiting = {0};
    for (uint32_t id = 1; id < outline->rows.count; id++)
        if (outline->rows.items[id].events &&
            (!is_device_work(outline_track(outline, id)) || work[id].count))
            *vec_push(&by_parent) = id;
    if (!by_parent.count)
        return;
    qsort_r(by_parent.items, by_parent.count, sizeof *by_parent.items, compare_rows,
            &(struct ordering){outline, work});
    size_t *end_of_children = xcalloc(outline->rows.count, sizeof *end_of_children);
    for (size_t at = 0; at < by_parent.count; at++)
        end_of_children[outline->rows.items[by_parent.items[at]].parent] = at + 1;

    *vec_push(&waiting) = 0;
    while (waiting.count) {
        uint32_t row = waiting.items[--waiting.count];
        if (row)
            *vec_push(rows) = row;
        for (size_t at = end_of_children[row];
             at-- > 0 && outline->rows.items[by_parent.items[at]].parent == row;)
            *vec_push(&waiting) = by_parent.items[at];
    }
    free(end_of_children);
    vec_free(&waiting);
    vec_free(&by_parent);
}

struct opening {
    size_t processes, devices, metered, groups, streams, threads, simulated_cores;
    uint32_t last_process; /* of which a thread was opened */
    bool has_ranks;
};

static bool starts_open(const struct outline *outline, uint32_t id, struct opening *opened)
{
    const struct outline_row *row = &outline->rows.items[id];
    const struct outline_row *parent = &outline->rows.items[row->parent];
    if (row->parent && !parent->starts_open)
        return false;
    if (strcmp(row->kind, "process") == 0)
        return opened->processes++ < OPEN_PROCESSES;
    if (strcmp(row->kind, "device") == 0)
        return opened->devices++ < OPEN_DEVICES;
    if (strcmp(row->kind, GPU_METRICS_ROW) == 0)
        return opened->metered++ < OPEN_DEVICES;
    if (strcmp(row->kind, METRIC_GROUP_ROW) == 0)
        return !opened->groups++;
    if (strcmp(row->kind, "thread") == 0) {
        bool is_busiest = opened->last_process != row->parent;
        opened->last_process = row->parent;
        bool is_of_rank = outline_track(outline, id)->rank != NO_VALUE && opened->has_ranks;
        return (opened->threads++ < OPEN_THREADS && !is_of_rank) || is_busiest;
    }
    if (strcmp(row->kind, SIMULATED_CORE_ROW) == 0)
        return !opened->simulated_cores++;
    if (strcmp(row->kind, "stream") == 0)
        return opened->devices == 1 && !opened->streams++;
    if (strcmp(row->kind, "kernels") == 0 || strcmp(row->kind, "draws") == 0)
        return opened->devices == 1;
    return strcmp(row->kind, "context") == 0 || strcmp(row->kind, "metrics") == 0 ||
           strcmp(row->kind, "memory_usage") == 0 || strcmp(row->kind, SIMULATED_CORES_ROW) == 0;
}

void first_view_open_rows(struct outline *outline)
{
    struct summary *work = device_rows_add_up(outline->store, FILTER_ALL);
    struct outline_ids rows = {0};
    first_view_order(outline, work, &rows);
    struct opening opened = {.has_ranks = store_has_several_ranks(outline->store)};
    vec_each (id, &rows)
        outline->rows.items[*id].starts_open =
            starts_open(outline, *id, &opened) || rows.count <= FEW_ROWS;
    vec_free(&rows);
    free(work);
}
