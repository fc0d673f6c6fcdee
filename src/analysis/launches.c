#include "analysis/launches.h"

#include "analysis/span_args.h"
#include "store/span_finder.h"

struct walk {
    struct span_names *names;
    const struct launch_visitor *visitor;
    struct store *store;
    struct span_finder calls, work;
    struct span_args end_thread;
    struct launch launch;

    struct merge ranges; /* of the thread */
    const struct merge_source *next_range;
    VEC(struct launching_range) open; /* in order of start */
    uint64_t range_count;
};

struct thread_series {
    uint32_t thread;
    const struct series *series;
};

static void close_ranges(struct walk *walk, bool all, int64_t before)
{
    size_t kept = 0;
    vec_each (range, &walk->open)
        if (!all && range->end >= before)
            walk->open.items[kept++] = *range;
        else if (range->work_count && walk->visitor->range)
            walk->visitor->range(walk->visitor->context, range);
    walk->open.count = kept;
}

static bool ends_on_other_thread(struct walk *walk, const struct merge_source *range)
{
    struct cell tid = {CELL_NULL};
    if (range->row->flags & ROW_DETACHED)
        span_args_read(&walk->end_thread, &range->cursor, range->row, &tid);
    return tid.type != CELL_NULL;
}

static void open_ranges_at(struct walk *walk, int64_t ts)
{
    close_ranges(walk, false, ts);
    for (; walk->next_range && walk->next_range->row->ts <= ts;
         walk->next_range = merge_next(&walk->ranges)) {
        const struct row *row = walk->next_range->row;
        if (row->kind == KIND_RANGE && row_end(row) >= ts &&
            !ends_on_other_thread(walk, walk->next_range))
            *vec_push(&walk->open) =
                (struct launching_range){span_name_of(walk->names, walk->store, row), row->ts,
                                         row_end(row), ++walk->range_count};
    }
}

/* The parent is the latest range that contains this one, and so also contains its work. */
static void find_parent(struct walk *walk, struct launching_range *range)
{
    for (struct launching_range *outer = range; outer-- > walk->open.items;)
        if (outer->end >= range->end) {
            outer->children++;
            range->level = outer->level + 1;
            return;
        }
}

static void add_to_ranges(struct walk *walk, const struct row *call, const struct row *work)
{
    open_ranges_at(walk, call->ts);
    vec_each (range, &walk->open) {
        if (range->end < row_end(call))
            continue;
        bool is_first = !range->work_count++;
        if (is_first)
            find_parent(walk, range);
        range->work_ts = is_first ? work->ts : MIN(range->work_ts, work->ts);
        range->work_end = is_first ? row_end(work) : MAX(range->work_end, row_end(work));
        *vec_push(&walk->launch.ranges) = range;
    }
}

/* `link` is NULL for work that has none. */
static void visit_work(struct walk *walk, const struct row *work, const struct row *link)
{
    const struct filter *window = &walk->names->input->window;
    struct launch *launch = &walk->launch;
    if (!work || !(KIND_BIT(work->kind) & walk->visitor->work_kinds) ||
        !filter_passes(window, work))
        return;
    const struct row *call = link ? span_finder_find(&walk->calls, link->id, link->ts) : NULL;
    call = call && filter_passes(window, call) ? call : NULL;
    if ((!call && !walk->visitor->wants_unlaunched) ||
        !(launch->work_name = span_name_of(walk->names, walk->store, work)))
        return;
    launch->serial++;
    launch->work = work;
    launch->work_track = catalog_track(&walk->store->catalog, event_track(work->id));
    launch->call = call;
    launch->call_name = call ? span_name_of(walk->names, walk->store, call) : NULL;
    launch->call_track = call ? catalog_track(&walk->store->catalog, event_track(call->id)) : NULL;
    launch->ranges.count = 0;
    if (call)
        add_to_ranges(walk, call, work);
    if (walk->visitor->launch && launch->work_track && (!call || launch->call_track))
        walk->visitor->launch(walk->visitor->context, launch);
}

static void walk_thread(struct walk *walk, const struct thread_series *first,
                        const struct thread_series *end)
{
    struct filter window = walk->names->input->window;
    struct merge links;
    merge_init(&links);
    merge_init(&walk->ranges);
    for (const struct thread_series *each = first; each < end; each++)
        if (each->series->shape == SHAPE_LINK_OUT)
            merge_add(&links, walk->store, each->series, FILTER_ALL);
        else if (links.sources.nodes.count)
            merge_add(&walk->ranges, walk->store, each->series, window);
    walk->next_range = merge_next(&walk->ranges);

    for (const struct merge_source *source; (source = merge_next(&links));) {
        const struct row *link = source->row;
        if (link->kind == LINK_LAUNCH && link->peer_ts <= window.max_ts)
            visit_work(walk, span_finder_find(&walk->work, link->peer, link->peer_ts), link);
    }
    close_ranges(walk, true, 0);
    merge_free(&links);
    merge_free(&walk->ranges);
    span_finder_free(&walk->calls);
    span_finder_free(&walk->work);
}

/* By thread, with links before ranges. */
static int compare_thread_series(const void *left, const void *right)
{
    const struct thread_series *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(b->series->shape, a->series->shape);
}

static void walk_threads(struct walk *walk)
{
    VEC(struct thread_series) all = {0};
    series_each (series, store_all_series(walk->store)) {
        uint32_t thread = track_ancestor(&walk->store->catalog, series->track, "thread");
        if ((series->shape == SHAPE_LINK_OUT && (series->kinds & KIND_BIT(LINK_LAUNCH))) ||
            (thread && walk->visitor->wants_ranges &&
             series_has_spans(walk->store, series, KIND_BIT(KIND_RANGE))))
            *vec_push(&all) = (struct thread_series){thread, series};
    }
    vec_sort(&all, compare_thread_series);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].thread == all.items[first].thread)
            end++;
        walk_thread(walk, all.items + first, all.items + end);
    }
    vec_free(&all);
}

/* Work and the links that lead to it lie on one track, in the same order. */
static void walk_unlaunched(struct walk *walk, const struct series *series)
{
    struct merge links;
    merge_init(&links);
    series_each (incoming, store_track_series(walk->store, series->track, SHAPE_LINK_IN))
        merge_add(&links, walk->store, incoming, FILTER_ALL);
    const struct merge_source *link = merge_next(&links);
    VEC(uint64_t) launched = {0}; /* among the work that starts at `ts` */
    int64_t ts = INT64_MIN;

    struct cursor cursor;
    cursor_open(&cursor, walk->store, series, walk->names->input->window);
    for (const struct row *work; (work = cursor_next(&cursor)); ts = work->ts) {
        launched.count = work->ts == ts ? launched.count : 0;
        for (; link && link->row->ts <= work->ts; link = merge_next(&links))
            if (link->row->ts == work->ts && link->row->kind == LINK_LAUNCH)
                *vec_push(&launched) = link->row->id;
        bool has_call = false;
        vec_each (id, &launched)
            has_call |= *id == work->id;
        if (!has_call)
            visit_work(walk, work, NULL);
    }
    cursor_close(&cursor);
    merge_free(&links);
    vec_free(&launched);
}

void launches_walk(struct span_names *names, const struct launch_visitor *visitor)
{
    static const char *const keys[] = {"end_tid"};
    struct walk walk = {names, visitor, .end_thread = {keys, COUNT_OF(keys)}};
    for (size_t i = 0; i < names->input->store_count; i++) {
        walk.store = walk.calls.store = walk.work.store = names->input->stores[i];
        walk_threads(&walk);
        series_each (series, store_all_series(walk.store))
            if (visitor->wants_unlaunched &&
                series_has_spans(walk.store, series, visitor->work_kinds))
                walk_unlaunched(&walk, series);
    }
    vec_free(&walk.open);
    vec_free(&walk.launch.ranges);
}
