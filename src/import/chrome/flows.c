/* Flows become links. Each point of a flow binds to a slice of its thread, which may not have been
 * read yet, so the points wait until all slices are stored. */
#include "base/hash.h"
#include "import/chrome/state.h"

enum point_flag { POINT_STARTS = 1, POINT_ENDS = 2, POINT_BINDS_NEXT = 4 };

static void add_point(struct chrome *chrome, const struct chrome_event *event, uint64_t key,
                      unsigned flags)
{
    struct row point = {
        .ts = event->ts,
        .id = (uint64_t)(flags & POINT_STARTS ? 0
                         : flags & POINT_ENDS ? 2
                                              : 1)
                  << 48 |
              chrome->flows.count,
        .peer = key,
        .value = NO_VALUE, /* the duration of its slice */
        .stack = event->line->number,
        .kind = LINK_MESSAGE,
        .flags = (uint8_t)flags,
    };
    if (chrome->is_ours)
        json_scaled(json_member(event->whole, "slice_dur"), MICROSECONDS, &point.value);
    for (unsigned kind = 0; chrome->is_ours && kind < LINK_KIND_COUNT; kind++)
        if (json_equals(event->category, link_kind_name(kind)))
            point.kind = (uint8_t)kind;
    sorter_add(&chrome->flows, &point, NULL);
}

/* PyTorch and Ascend draw each launch as a flow too; correlation ids say the same, exactly. */
static bool repeats_a_launch(const struct chrome_event *event)
{
    return json_equals(event->category, "ac2g") || json_equals(event->category, "HostToDevice") ||
           json_equals(event->category, "async_cpu_to_gpu") ||
           json_equals(event->category, "async_gpu") ||
           (json_equals(event->category, "async") && json_equals(event->name, "launch"));
}

void chrome_take_flow(struct chrome *chrome, const struct chrome_event *event)
{
    if (repeats_a_launch(event))
        return;
    unsigned flags = event->phase == 's' ? POINT_STARTS : event->phase == 'f' ? POINT_ENDS : 0;
    if (event->phase == 'f' && !json_equals(json_member(event->whole, "bp"), "e"))
        flags |= POINT_BINDS_NEXT;
    add_point(chrome, event, chrome_id_hash(event, true), flags);
}

/* The newer form: the slice itself has a bind_id, and flow_in or flow_out. */
void chrome_take_bound_flow(struct chrome *chrome, const struct chrome_event *event)
{
    if (LIKELY(!event->bind_id))
        return;
    bool comes_in = json_equals(json_member(event->whole, "flow_in"), "true");
    bool goes_out = json_equals(json_member(event->whole, "flow_out"), "true");
    if (comes_in || goes_out)
        add_point(chrome, event, hash_bytes(2, event->bind_id->text, event->bind_id->size),
                  (comes_in ? 0U : POINT_STARTS) | (goes_out ? 0U : POINT_ENDS));
}

static bool binds_better(const struct row *row, const struct row *best, const struct row *point)
{
    if (point->value != NO_VALUE && point->value != row->dur)
        return false;
    if (!best->id)
        return true;
    if (point->flags & POINT_BINDS_NEXT)
        return row_compare(row, best) < 0;
    /* A slice that only just ended yields to one that goes on; then the innermost wins. */
    bool ended = row->dur && row_end(row) == point->ts,
         best_ended = best->dur && row_end(best) == point->ts;
    return ended != best_ended ? best_ended : row_compare(row, best) > 0;
}

static void search_series(struct store *store, const struct series *series, const struct row *point,
                          struct row *best)
{
    struct filter filter = FILTER_ALL;
    bool binds_next = point->flags & POINT_BINDS_NEXT;
    *(binds_next ? &filter.min_ts : &filter.min_end) = point->ts;
    filter.max_ts = binds_next ? INT64_MAX : point->ts;
    if (!filter_may_pass(&filter, &series->root.summary))
        return;
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter);
    cursor.keeps_blocks = true;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        if (binds_better(row, best, point))
            *best = *row;
        if (binds_next)
            break;
    }
    cursor_close(&cursor);
}

static struct event_ref bind_point(struct chrome *chrome, struct store *store,
                                   const struct row *point)
{
    struct row best = {0};
    vec_each (track, &chrome->lines.items[point->stack]->span_tracks)
        for (enum shape shape = SHAPE_SPAN; shape <= (chrome->is_ours ? SHAPE_INSTANT : SHAPE_SPAN);
             shape++) {
            struct series_range range = store_track_series(store, *track, shape);
            series_each (series, range)
                search_series(store, series, point, &best);
        }
    /* Our export moves a point at a slice's very end 1 ns inward. */
    bool was_moved = chrome->is_ours && best.dur > 1 && point->ts == row_end(&best) - 1;
    return (struct event_ref){best.id,
                              point->flags & POINT_BINDS_NEXT ? best.ts : point->ts + was_moved};
}

struct open_flow {
    struct event_ref last;
    bool is_linked;
    bool has_ended; /* before it started, as clocks that disagree can have it */
};

/* Gives how many points are of no use. */
static int64_t follow_flow(struct chrome *chrome, struct map *open, const struct row *point,
                           struct event_ref here)
{
    struct open_flow *flow = map_get(open, point->peer);
    bool starts = point->flags & POINT_STARTS;
    bool links = flow && flow->has_ended == starts;
    int64_t unused = links ? !flow->last.id || !here.id : flow && !flow->is_linked;
    if (links) {
        struct event_ref cause = starts ? here : flow->last, effect = starts ? flow->last : here;
        model_link(chrome->model, point->kind, cause.id, cause.ts, effect.id, effect.ts);
    }
    if (links && (starts || (point->flags & POINT_ENDS))) {
        free(map_remove(open, point->peer));
    } else {
        struct open_flow next = {here, links, point->flags & POINT_ENDS};
        free(map_put(open, point->peer, xmemdup(&next, sizeof next)));
    }
    return unused;
}

void chrome_bind_flows(struct chrome *chrome)
{
    static const struct repair unbound = {
        SEVERITY_NOTE, "unbound_flow",
        "flows lacked a slice at one of their ends, and give no link"};
    struct store *store = chrome->flows.count ? import_seal(chrome->importer) : NULL;
    struct map open = {0};
    int64_t unused = 0;
    for (const struct row *point; store && (point = sorter_next(&chrome->flows, NULL));)
        unused += follow_flow(chrome, &open, point, bind_point(chrome, store, point));
    map_each (slot, &open)
        unused += !((struct open_flow *)slot->value)->is_linked;
    import_count(chrome->importer, &unbound, unused);
    map_free(&open, free);
    store_close(store);
    import_free_sorter(chrome->importer, &chrome->flows);
}
