#include "model/excerpt.h"

#include "base/clock.h"
#include "model/memory.h"
#include "model/report.h"
#include "store/spool.h"

#define LATEST_NOTICE (NS_PER_S / 2)

struct source_track {
    int64_t reach; /* the latest start of what is kept here */
    uint32_t stream;
    bool is_live, is_used;
};

struct copier {
    struct excerpt *excerpt;
    struct store_writer *from, *to;
    const struct catalog *catalog;
    struct source_track *tracks;
};

static bool has_kind(const struct catalog *catalog, uint32_t track, const char *kind)
{
    return strcmp(catalog->tracks.items[track].kind, kind) == 0;
}

bool excerpt_always_needs(const struct catalog *catalog, const struct chunk_head *series)
{
    return series->shape == SHAPE_INSTANT && track_ancestor(catalog, series->track, "pipelines");
}

static void describe_tracks(struct copier *copier)
{
    const struct catalog *catalog = copier->catalog;
    vec_each (process, &copier->excerpt->live_processes)
        copier->tracks[*process].is_used = true;
    for (uint32_t id = 1; id < catalog->tracks.count; id++) {
        uint32_t process = track_ancestor(catalog, id, "process");
        copier->tracks[id].reach = copier->excerpt->end;
        copier->tracks[id].stream = track_ancestor(catalog, id, "stream");
        copier->tracks[id].is_live = !process || copier->tracks[process].is_used;
    }
}

/* A stream's work is kept up to the last that was launched in time. */
static void extend_streams(struct copier *copier, const struct series_writer *links)
{
    const struct excerpt *excerpt = copier->excerpt;
    struct spool_scan scan = {copier->from, links, excerpt->start, excerpt->end};
    for (const struct batch *batch; (batch = spool_scan_next(&scan));)
        vec_each (link, &batch->rows) {
            uint32_t stream = copier->tracks[event_track(link->peer)].stream;
            if (link->kind == LINK_LAUNCH && stream && link->ts >= excerpt->start &&
                link->ts < excerpt->end)
                copier->tracks[stream].reach = MAX(copier->tracks[stream].reach, link->peer_ts + 1);
        }
    spool_scan_free(&scan);
}

static int64_t reach_of(const struct copier *copier, uint32_t track)
{
    uint32_t stream = copier->tracks[track].stream;
    return copier->tracks[stream ? stream : track].reach;
}

static bool lies_within(const struct copier *copier, uint64_t event, int64_t ts)
{
    /* Not at the very start, where a span may have ended that is left out. */
    return ts > copier->excerpt->start - !copier->excerpt->start &&
           ts < reach_of(copier, event_track(event));
}

/* Makes it a row of the excerpt, but for its times' origin and its ids. False if it is none. */
static bool fit_row(const struct copier *copier, const struct chunk_head *series, struct row *row)
{
    int64_t start = copier->excerpt->start, end = row_end(row);
    if (series->shape == SHAPE_LINK_OUT || series->shape == SHAPE_LINK_IN)
        return lies_within(copier, row->id, row->ts) &&
               lies_within(copier, row->peer, row->peer_ts);
    if (row->ts >= reach_of(copier, series->track))
        return false;
    if (row->ts < start) {
        if (end <= start && !(copier->tracks[series->track].is_live &&
                              excerpt_always_needs(copier->catalog, series)))
            return false;
        row->ts = start;
        row->flags |= ROW_CLIPPED;
    }
    if (end > copier->excerpt->end && !copier->tracks[series->track].stream) {
        end = copier->excerpt->end;
        row->flags = (uint8_t)((row->flags | ROW_CLIPPED) & ~ROW_UNFINISHED);
    }
    row->dur = MAX(end - row->ts, 0);
    return true;
}

static uint64_t new_id(const struct copier *copier, uint64_t id)
{
    return id ? event_id(copier->excerpt->tracks[event_track(id)], (uint32_t)id) : 0;
}

/* The first walk only marks the tracks that are used, and ends once it gives false. */
static bool put_row(struct copier *copier, struct chunk_head head, struct series_writer **series,
                    struct row row, const struct arg *args)
{
    if (!copier->excerpt->tracks) {
        copier->tracks[head.track].is_used = true;
        return false;
    }
    bool is_link = head.shape == SHAPE_LINK_OUT || head.shape == SHAPE_LINK_IN;
    row.ts -= copier->excerpt->start;
    row.peer_ts -= is_link ? copier->excerpt->start : 0;
    row.id = new_id(copier, row.id);
    row.peer = new_id(copier, row.peer);
    if (!*series)
        *series =
            store_series(copier->to, copier->excerpt->tracks[head.track], head.shape, head.lane);
    catalog_set_end(&copier->to->catalog, row_end(&row));
    store_append(copier->to, *series, &row, args);
    return true;
}

/* False if the counter had no value by then. */
static bool value_at_start(const struct copier *copier, const struct series_writer *series,
                           struct row *last)
{
    int64_t start = copier->excerpt->start, latest_block = INT64_MIN;
    vec_each (block, &series->blocks)
        latest_block = block->end < start ? MAX(latest_block, block->end) : latest_block;
    struct spool_scan scan = {copier->from, series, latest_block, start};
    *last = (struct row){.ts = INT64_MIN};
    for (const struct batch *batch; (batch = spool_scan_next(&scan));)
        vec_each (row, &batch->rows)
            *last = row->ts < start && row->ts >= last->ts ? *row : *last;
    spool_scan_free(&scan);
    last->ts = start;
    return last->id;
}

static void walk_series(struct copier *copier, const struct series_writer *series)
{
    struct chunk_head head = series->head;
    const struct track *track = &copier->catalog->tracks.items[head.track];
    struct series_writer *target = NULL;
    struct row first = {0};
    bool goes_on = true, is_total = has_kind(copier->catalog, track->parent, "brief_calls");
    if (head.shape == SHAPE_COUNTER && copier->tracks[head.track].is_live &&
        value_at_start(copier, series, &first) && !is_total &&
        (first.number || copier->tracks[head.track].is_used))
        goes_on = put_row(copier, head, &target, first, NULL);

    struct spool_scan scan = {copier->from, series, copier->excerpt->start,
                              reach_of(copier, head.track)};
    if (excerpt_always_needs(copier->catalog, &head))
        scan.min_end = INT64_MIN;
    for (const struct batch *batch; goes_on && (batch = spool_scan_next(&scan));)
        for (size_t i = 0; goes_on && i < batch->rows.count; i++) {
            struct row row = batch->rows.items[i];
            if (is_total)
                row.number = MAX(row.number - first.number, 0);
            if ((!is_total || row.number) && fit_row(copier, &head, &row))
                goes_on = put_row(copier, head, &target, row, batch_args(batch, &row));
        }
    spool_scan_free(&scan);
}

/* A block that was live at the start becomes an allocation there, on the pool's own row. */
static void walk_lifetimes(struct copier *copier, const struct series_writer *series)
{
    int64_t start = copier->excerpt->start;
    struct chunk_head pool = {.track = copier->catalog->tracks.items[series->head.track].parent,
                              .shape = SHAPE_INSTANT};
    struct series_writer *target = NULL;
    struct spool_scan scan = {copier->from, series, start, start};
    for (const struct batch *batch; (batch = spool_scan_next(&scan));)
        vec_each (life, &batch->rows) {
            if (life->ts >= start || row_end(life) < start)
                continue;
            struct row row = *life;
            row.ts = start;
            row.dur = 0;
            row.id = store_new_id(copier->from, pool.track);
            row.flags = ROW_CLIPPED;
            put_row(copier, pool, &target, row, batch_args(batch, life));
        }
    spool_scan_free(&scan);
}

static void walk_all_series(struct copier *copier)
{
    vec_each (series, &copier->from->series) {
        if (has_kind(copier->catalog, (*series)->head.track, MEMORY_LIFETIMES_ROW))
            walk_lifetimes(copier, *series);
        else
            walk_series(copier, *series);
    }
}

static void copy_tracks(struct copier *copier)
{
    const struct catalog *catalog = copier->catalog;
    uint32_t *ids = copier->excerpt->tracks = xcalloc(catalog->tracks.count, sizeof *ids);
    for (size_t id = catalog->tracks.count; id-- > 1;)
        copier->tracks[catalog->tracks.items[id].parent].is_used |= copier->tracks[id].is_used;
    for (uint32_t id = 1; id < catalog->tracks.count; id++) {
        struct track track = catalog->tracks.items[id];
        bool follows_parent = track.flags & (TRACK_DERIVED | TRACK_MIRRORS_PARENT);
        if (!copier->tracks[id].is_used && !(follows_parent && ids[track.parent]))
            continue;
        track.parent = ids[track.parent];
        ids[id] = store_add_track(copier->to, &track);
        copier->to->events_numbered.items[ids[id]] = copier->from->events_numbered.items[id];
    }
}

static void copy_diagnostic(const struct copier *copier, struct diagnostic row)
{
    const struct excerpt *excerpt = copier->excerpt;
    int64_t lateness = row.bearing == BEARS_ON_JUST_BEFORE ? LATEST_NOTICE : 0;
    if ((row.timed && row.ts > excerpt->end + lateness) ||
        (row.bearing && row.ts + row.dur < excerpt->start))
        return;
    row.timed &= row.ts >= excerpt->start;
    row.ts = row.timed ? MIN(row.ts, excerpt->end) - excerpt->start : 0;
    row.track = excerpt->tracks[row.track];
    catalog_diagnose(&copier->to->catalog, &row);
}

/* What the catalog counts beyond the occurrences is older than any of them. */
static void copy_diagnostics(const struct copier *copier)
{
    size_t count = copier->catalog->diagnostics.count;
    struct diagnostic *rows = xcalloc(count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = copier->catalog->diagnostics.items[i];
    vec_each (each, &copier->from->occurrences) {
        rows[each->row].count = wrapping_sub(rows[each->row].count, each->count);
        rows[each->row].dur = wrapping_sub(rows[each->row].dur, each->dur);
    }
    for (size_t i = 0; i < count; i++)
        if (!rows[i].bearing || (rows[i].count && !copier->excerpt->start))
            copy_diagnostic(copier, rows[i]);
    vec_each (each, &copier->from->occurrences) {
        struct diagnostic row = rows[each->row];
        row.ts = each->ts;
        row.count = each->count;
        row.dur = each->dur;
        copy_diagnostic(copier, row);
    }
    free(rows);
}

static void copy_notes(const struct copier *copier)
{
    const struct excerpt *excerpt = copier->excerpt;
    struct catalog *to = &copier->to->catalog;
    vec_each (entry, &copier->catalog->meta)
        catalog_set_meta(to, entry->key, entry->value);
    vec_each (clock, &copier->catalog->clocks)
        if (clock->ts >= excerpt->start - NS_PER_S)
            catalog_add_clock(to, clock->domain, clock->reading, clock->ts - excerpt->start);
    copy_diagnostics(copier);
    catalog_set_end(to, excerpt->end - excerpt->start);
}

void excerpt_copy(struct excerpt *excerpt, struct model *from, struct model *to)
{
    struct copier copier = {excerpt, from->store, to->store, &from->store->catalog};
    copier.tracks = xcalloc(copier.catalog->tracks.count, sizeof *copier.tracks);
    describe_tracks(&copier);
    vec_each (series, &from->store->series)
        if ((*series)->head.shape == SHAPE_LINK_OUT)
            extend_streams(&copier, *series);
    walk_all_series(&copier);
    copy_tracks(&copier);
    spool_hand_over_names(from->store, to->store);
    walk_all_series(&copier);
    copy_notes(&copier);
    to->has_launches = from->has_launches;
    model_set_host(to, from->host, from->rank);
    free(copier.tracks);
}
