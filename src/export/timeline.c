#include "export/timeline.h"

#include <inttypes.h>

#include "base/hash.h"
#include "store/merge.h"

enum {
    MADE_UP_IDS = 1 << 23, /* the kernel's end at 2^22 */
    LINES_TRIED = 64, /* more than that, and an overlap takes a new line without a search */
};

struct placed_line {
    struct timeline_line line;
    VEC(int64_t) open_ends;
};

/* The series that share lines. */
struct group {
    VEC(const struct series *) series;
};

struct walk {
    struct store *store;
    struct timeline_visitor *visitor;
    int64_t *pids; /* by track */
    uint32_t lines_made;
    VEC(struct placed_line) lines; /* of the present group */
    size_t next_tried;
};

static int64_t root_pid(const struct track *root, bool is_taken)
{
    return root->pid == NO_VALUE || is_taken ? MADE_UP_IDS + root->id : root->pid;
}

/* The pid of every track, by id. */
static int64_t *assign_pids(const struct catalog *catalog)
{
    int64_t *pids = xcalloc(catalog->tracks.count, sizeof *pids);
    struct map taken = {0};
    for (size_t id = 1; id < catalog->tracks.count; id++) {
        const struct track *track = &catalog->tracks.items[id];
        pids[id] = track->parent ? pids[track->parent]
                                 : root_pid(track, map_put(&taken, track->pid, &pids[id]));
    }
    map_free(&taken, NULL);
    return pids;
}

static uint32_t group_of(const struct catalog *catalog, const struct series *series)
{
    const struct track *track = catalog_track(catalog, series->track);
    /* A thread's states cut across its calls, and would push those off its line. */
    uint64_t scheduling = KIND_BIT(KIND_THREAD_STATE) | KIND_BIT(KIND_CPU) | KIND_BIT(KIND_CORE);
    if (!track || series->shape == SHAPE_COUNTER || series->kinds & scheduling)
        return series->track;
    uint32_t stream = track_ancestor(catalog, track->id, "stream");
    uint32_t thread = track_ancestor(catalog, track->id, "thread");
    return stream ? stream : thread ? thread : track->id;
}

void timeline_add_name(struct buffer *name, const struct catalog *catalog,
                       const struct track *track)
{
    const struct track *path[8];
    size_t depth = 0;
    for (; track && depth < COUNT_OF(path) && (!depth || track->device != NO_VALUE);
         track = catalog_track(catalog, track->parent))
        if (!depth || !(track->flags & TRACK_FOLDED))
            path[depth++] = track;
    while (depth--) {
        if (strcmp(path[depth]->kind, "device") == 0)
            buffer_format(name, "[%" PRId64 "] ", path[depth]->device);
        buffer_format(name, "%s%s", path[depth]->name, depth ? " / " : "");
    }
}

static struct placed_line *add_line(struct walk *walk, const struct track *track)
{
    const struct catalog *catalog = &walk->store->catalog;
    bool is_thread =
        !walk->lines.count && track->tid != NO_VALUE && strcmp(track->kind, "thread") == 0;
    struct placed_line *placed = vec_push(&walk->lines);
    *placed = (struct placed_line){.line.number = ++walk->lines_made};
    placed->line.track = track;
    placed->line.pid = walk->pids[track->id];
    placed->line.tid = is_thread ? track->tid : MADE_UP_IDS + placed->line.number;
    placed->line.first_tid = walk->lines.items->line.tid;

    struct buffer name = {0};
    timeline_add_name(&name, catalog, track);
    if (walk->lines.count > 1)
        buffer_format(&name, " (%zu)", walk->lines.count);
    if (walk->visitor->line)
        walk->visitor->line(walk->visitor, &placed->line, buffer_text(&name));
    vec_free(&name);
    return placed;
}

static void end_spans(struct walk *walk, struct placed_line *placed, int64_t until)
{
    for (; placed->open_ends.count && vec_last(&placed->open_ends) <= until;
         placed->open_ends.count--)
        if (walk->visitor->end)
            walk->visitor->end(walk->visitor, &placed->line, vec_last(&placed->open_ends));
}

static bool fits(struct walk *walk, struct placed_line *placed, const struct row *span,
                 bool may_nest)
{
    end_spans(walk, placed, span->ts);
    size_t depth = placed->open_ends.items ? placed->open_ends.count : 0;
    return !depth || (may_nest && depth != walk->visitor->depth_limit &&
                      row_end(span) <= vec_last(&placed->open_ends));
}

static const struct timeline_line *place_point(struct walk *walk, const struct track *track,
                                               int64_t ts)
{
    if (!walk->lines.count)
        return &add_line(walk, track)->line;
    end_spans(walk, walk->lines.items, ts);
    return &walk->lines.items->line;
}

static struct placed_line *find_line(struct walk *walk, const struct track *track,
                                     const struct row *span)
{
    /* Kernels that overlap are not each other's parts, and nor are ranges ended by handle. */
    bool may_nest = strcmp(track->kind, "stream") != 0;
    size_t first = span->flags & ROW_DETACHED ? 1 : 0;
    if (!walk->lines.count)
        add_line(walk, track);
    for (size_t i = first; i < MIN(walk->lines.count, (size_t)2 * LINES_TRIED); i++) {
        size_t index = i < LINES_TRIED
                           ? i
                           : LINES_TRIED + walk->next_tried++ % (walk->lines.count - LINES_TRIED);
        if (fits(walk, &walk->lines.items[index], span, may_nest))
            return &walk->lines.items[index];
    }
    return add_line(walk, track);
}

static const struct timeline_line *place_span(struct walk *walk, const struct track *track,
                                              const struct row *span)
{
    struct placed_line *placed = find_line(walk, track, span);
    *vec_push(&placed->open_ends) = row_end(span);
    return &placed->line;
}

static bool walk_group(struct walk *walk, const struct track *track, const struct group *group)
{
    struct merge merge;
    merge_init(&merge);
    vec_each (series, &group->series)
        merge_add(&merge, walk->store, *series, FILTER_ALL);
    bool goes_on = true;
    for (const struct merge_source *source; goes_on && (source = merge_next(&merge));) {
        struct timeline_event event = {
            .track = &walk->store->catalog.tracks.items[source->cursor.series->track],
            .pid = walk->pids[track->id],
            .shape = source->cursor.series->shape,
            .row = source->row,
            .args = cursor_args(&source->cursor, source->row),
        };
        if (event.shape == SHAPE_SPAN)
            event.line = place_span(walk, track, event.row);
        else if (event.shape != SHAPE_COUNTER)
            event.line = place_point(walk, track, event.row->ts);
        goes_on = walk->visitor->event(walk->visitor, &event);
    }
    merge_free(&merge);
    vec_each (placed, &walk->lines) {
        end_spans(walk, placed, INT64_MAX);
        vec_free(&placed->open_ends);
    }
    walk->lines.count = 0;
    return goes_on;
}

void timeline_walk(struct store *store, struct timeline_visitor *visitor)
{
    const struct catalog *catalog = &store->catalog;
    struct group *groups = xcalloc(catalog->tracks.count, sizeof *groups);
    series_each (series, store_all_series(store))
        if (series->shape != SHAPE_LINK_OUT && series->shape != SHAPE_LINK_IN &&
            series_holds_events(store, series))
            *vec_push(&groups[group_of(catalog, series)].series) = series;

    struct walk walk = {.store = store, .visitor = visitor, .pids = assign_pids(catalog)};
    bool goes_on = true;
    for (size_t id = 1; id < catalog->tracks.count; id++) {
        const struct track *track = &catalog->tracks.items[id];
        if (!track->parent && visitor->process)
            visitor->process(visitor, walk.pids[id], track->name);
        if (goes_on && groups[id].series.count)
            goes_on = walk_group(&walk, track, &groups[id]);
        vec_free(&groups[id].series);
    }
    vec_free(&walk.lines);
    free(walk.pids);
    free(groups);
}

static void open_links(struct link_walk *walk, enum shape shape)
{
    struct series_range range = store_track_series(walk->store, event_track(walk->event), shape);
    walk->shape = shape;
    if (range.first != range.end)
        cursor_open(&walk->cursor, walk->store, range.first, filter_by_id(walk->event));
}

void link_walk_start(struct link_walk *walk, struct store *store, uint64_t event)
{
    *walk = (struct link_walk){.store = store, .event = event};
    open_links(walk, SHAPE_LINK_IN);
}

bool link_walk_next(struct link_walk *walk, const struct row **link, bool *is_cause, uint64_t *id)
{
    while (!(*link = cursor_next(&walk->cursor))) {
        cursor_close(&walk->cursor);
        if (walk->shape == SHAPE_LINK_OUT)
            return false;
        open_links(walk, SHAPE_LINK_OUT);
    }
    *is_cause = walk->shape == SHAPE_LINK_OUT;
    uint64_t cause = *is_cause ? (*link)->id : (*link)->peer;
    uint64_t effect = *is_cause ? (*link)->peer : (*link)->id;
    *id = hash_mix(hash_mix(hash_mix(0, cause), effect), (*link)->kind) >> 11;
    return true;
}

/* Untimed samples lie at the stored time 0, which may be long before the origin. */
int64_t timeline_time_to_add(struct store *store)
{
    int64_t earliest = 0;
    series_each (series, store_all_series(store)) {
        if (series->shape > SHAPE_SAMPLE || series->root.summary.first_ts >= earliest)
            continue;
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        const struct row *row;
        while ((row = cursor_next(&cursor)) && row->flags & ROW_UNTIMED)
            continue;
        earliest = row ? MIN(earliest, row->ts) : earliest;
        cursor_close(&cursor);
    }
    return wrapping_sub(0, earliest);
}
