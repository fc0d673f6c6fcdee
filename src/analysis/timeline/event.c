#include "analysis/timeline/event.h"

static bool find_by_filter(struct store *store, uint32_t track, struct filter filter,
                           struct found_event *out)
{
    for (enum shape shape = SHAPE_SPAN; shape <= SHAPE_SAMPLE; shape++)
        series_each (series, store_track_series(store, track, shape))
            if (store_first_row(store, series, filter, &out->row)) {
                out->series = series;
                return true;
            }
    return false;
}

static struct filter filter_by_event(uint64_t id, int64_t from, int64_t to)
{
    struct filter filter = filter_by_time(from, to);
    filter.min_id = filter.max_id = (int64_t)id;
    return filter;
}

bool event_find(struct store *store, uint64_t id, int64_t ts, struct found_event *out)
{
    return find_by_filter(store, event_track(id), filter_by_event(id, ts, ts), out) ||
           find_by_filter(store, event_track(id), filter_by_id(id), out);
}

/* A roll-up's row only stands for an event. */
static bool resolve(struct store *store, struct found_event *event)
{
    return event->series && (event->series->shape != SHAPE_ROLLUP ||
                             event_find(store, event->row.id, event->row.ts, event));
}

static uint64_t distance(const struct row *row, int64_t ts)
{
    return ts < row->ts        ? (uint64_t)row->ts - (uint64_t)ts
           : ts > row_end(row) ? (uint64_t)ts - (uint64_t)row_end(row)
                               : 0;
}

struct picking {
    int64_t ts, tolerance;
    struct found_event best;
};

/* What can be seen under the pointer comes first; of overlapping spans, the one drawn on top. */
static void consider(struct picking *picking, const struct series *series, const struct row *row)
{
    const struct row *best = &picking->best.row;
    bool is_hit = !distance(row, picking->ts) && row->dur > picking->tolerance;
    bool best_is_hit = !distance(best, picking->ts) && best->dur > picking->tolerance;
    if (!picking->best.series || is_hit > best_is_hit ||
        (is_hit && best_is_hit && row->dur < best->dur) ||
        (!best_is_hit &&
         (row->dur != best->dur ? row->dur > best->dur
                                : distance(row, picking->ts) < distance(best, picking->ts))))
        picking->best = (struct found_event){*row, series};
}

static void pick_in(struct picking *picking, struct store *store, const struct series *series)
{
    int64_t ts = picking->ts;
    struct filter near =
        filter_by_time(wrapping_sub(ts, picking->tolerance), wrapping_add(ts, picking->tolerance));
    struct summary all = store_summarize(store, series, near);
    if (!all.count)
        return;
    struct filter longest = near, before = near, after = near;
    longest.min_ts = longest.max_ts = all.longest_ts;
    before.max_ts = after.min_ts = ts;
    struct row row;
    if (store_first_row(store, series, longest, &row))
        consider(picking, series, &row);
    if (store_last_row(store, series, before, &row))
        consider(picking, series, &row);
    if (store_first_row(store, series, after, &row))
        consider(picking, series, &row);
}

bool event_pick(struct store *store, const struct strip *strip, int64_t ts, int64_t tolerance,
                struct found_event *out)
{
    if (strip->type == STRIP_COUNTER) {
        out->series = strip->sources.items[0].series;
        return store_last_row(store, out->series, filter_by_time(INT64_MIN, ts), &out->row);
    }
    struct picking picking = {ts, tolerance};
    vec_each (source, &strip->sources)
        pick_in(&picking, store, source->series);
    *out = picking.best;
    return resolve(store, out);
}

/* Rows that start together are told apart by their place in a merge. */
static void find_tie(struct store *store, const struct series *series, const struct row *row,
                     int direction, struct found_event *best)
{
    struct filter filter = FILTER_ALL;
    filter.min_ts = filter.max_ts = row->ts;
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter);
    cursor.skips_args = true;
    for (const struct row *tie; (tie = cursor_next(&cursor));)
        if (tie->id != row->id && row_compare(tie, row) == direction &&
            (!best->series || row_compare(&best->row, tie) == direction))
            *best = (struct found_event){*tie, series};
    cursor_close(&cursor);
}

bool event_beside(struct store *store, const struct sources *sources, const struct row *row,
                  bool after, struct found_event *out)
{
    int direction = after ? 1 : -1;
    struct filter filter = FILTER_ALL;
    *(after ? &filter.min_ts : &filter.max_ts) = wrapping_add(row->ts, direction);
    struct found_event best = {0};
    vec_each (source, sources) {
        find_tie(store, source->series, row, direction, &best);
        if (best.series)
            *(after ? &filter.max_ts : &filter.min_ts) = best.row.ts;
        struct row found;
        if ((after ? store_first_row : store_last_row)(store, source->series, filter, &found) &&
            (!best.series || row_compare(&best.row, &found) == direction))
            best = (struct found_event){found, source->series};
    }
    *out = best;
    return resolve(store, out);
}

static void find_links_of(struct store *store, const struct row *event, enum shape shape,
                          size_t limit, struct batch *found)
{
    series_each (series, store_track_series(store, event_track(event->id), shape)) {
        struct cursor cursor;
        cursor_open(&cursor, store, series, filter_by_event(event->id, event->ts, row_end(event)));
        cursor.skips_args = true;
        for (const struct row *link; found->rows.count < limit && (link = cursor_next(&cursor));)
            batch_add(found, link, NULL);
        cursor_close(&cursor);
    }
}

void event_find_links(struct store *store, const struct found_event *event, size_t limit,
                      struct event_links *links)
{
    struct batch stored = {0};
    for (int outgoing = 0; outgoing < 2 && links->count < limit; outgoing++) {
        batch_clear(&stored);
        find_links_of(store, &event->row, outgoing ? SHAPE_LINK_OUT : SHAPE_LINK_IN,
                      limit - links->count, &stored);
        vec_each (row, &stored.rows) {
            struct event_link link = {row->kind, outgoing};
            if (link.kind < LINK_KIND_COUNT &&
                event_find(store, row->peer, row->peer_ts, &link.peer))
                *vec_push(links) = link;
        }
    }
    batch_free(&stored);
}

/* Work starts after its range did, and a queue is only so deep. */
static void find_projection_in(struct store *store, const struct series *series,
                               const struct row *range, struct event_links *links)
{
    enum { ROWS_SEARCHED = 2 * CHUNK_ROWS };
    struct filter later = FILTER_ALL;
    later.min_ts = range->ts;
    struct cursor cursor;
    cursor_open(&cursor, store, series, later);
    cursor.skips_args = true;
    const struct row *row;
    for (int steps = 0; steps < ROWS_SEARCHED && (row = cursor_next(&cursor)); steps++)
        if (row->peer == range->id) {
            *vec_push(links) = (struct event_link){LINK_PROJECTION, true, {*row, series}};
            break;
        }
    cursor_close(&cursor);
}

void event_find_projections(struct store *store, const struct found_event *event,
                            struct event_links *links)
{
    const struct track *tracks = store->catalog.tracks.items, *own = &tracks[event->series->track];
    if (own->flags & TRACK_DERIVED) {
        struct event_link link = {LINK_PROJECTION};
        if (event->row.peer && event_find(store, event->row.peer, event->row.ts, &link.peer))
            *vec_push(links) = link;
    } else if (event->row.kind == KIND_RANGE && event->series->shape == SHAPE_SPAN) {
        series_each (series, store_all_series(store))
            if (series->shape == SHAPE_SPAN && (tracks[series->track].flags & TRACK_DERIVED) &&
                tracks[series->track].process_id == own->process_id)
                find_projection_in(store, series, &event->row, links);
    }
}

const struct track *event_launched_kernel(struct store *store, uint64_t id, int64_t ts, int64_t end)
{
    struct batch links = {0};
    find_links_of(store, &(struct row){ts, wrapping_sub(end, ts), id}, SHAPE_LINK_OUT, 2, &links);
    const struct track *row = NULL;
    if (links.rows.count == 1 && links.rows.items[0].kind == LINK_LAUNCH)
        row = catalog_track(&store->catalog, event_track(links.rows.items[0].peer));
    batch_free(&links);
    return row && strcmp(row->kind, "kernel") == 0 ? row : NULL;
}
