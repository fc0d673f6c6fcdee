#include "analysis/timeline/outline.h"

#include "analysis/device_rows.h"
#include "analysis/timeline/first_view.h"

/* An activity strip is a hint, so the fullest series stand for all, unless the rest are cheap. */
enum { ACTIVITY_SOURCES = 8, OVERVIEW_SOURCES = 32, MOST_SOURCES = 128 };
enum { CHEAP_ROWS = 16 * CHUNK_ROWS };

static bool is_kind(const struct outline_row *row, const char *kind)
{
    return strcmp(row->kind, kind) == 0;
}

const struct strip *outline_strip(const struct outline *outline, int64_t id)
{
    return id > 0 && (uint64_t)id < outline->strips.count ? &outline->strips.items[id] : NULL;
}

const struct track *outline_track(const struct outline *outline, uint32_t row)
{
    return catalog_track(&outline->store->catalog, row);
}

static struct strip *add_strip(struct outline *outline, uint32_t row, enum strip_type type)
{
    struct outline_row *owner = &outline->rows.items[row];
    if (type == STRIP_ACTIVITY)
        owner->activity = (uint32_t)outline->strips.count;
    else if (!owner->strip_count++)
        owner->first_strip = (uint32_t)outline->strips.count;
    struct strip *strip = vec_push(&outline->strips);
    *strip = (struct strip){type, row, NO_VALUE, NO_VALUE};
    return strip;
}

static bool has_others(const struct sources *sources, uint32_t track)
{
    vec_each (source, sources)
        if (source->series->track != track || source->series->shape == SHAPE_ROLLUP)
            return true;
    return false;
}

static void add_span_strips(struct outline *outline, const struct track *track)
{
    bool mirrors = track->flags & TRACK_MIRRORS_PARENT;
    const struct sources *sources = &outline->rolled_up[mirrors ? track->parent : track->id];
    if (!has_others(sources, track->id)) {
        series_each (lane, store_track_series(outline->store, track->id, SHAPE_SPAN)) {
            struct strip *strip = add_strip(outline, track->id, STRIP_SPANS);
            strip->lane = (int)lane->lane;
            *vec_push(&strip->sources) = source_of(&outline->store->catalog, lane);
        }
        return;
    }
    bool has_layers = strcmp(track->kind, "device") == 0;
    struct strip *strip = NULL;
    vec_each (source, sources) {
        if (!strip || (has_layers && strip->layer != (int)source->layer)) {
            strip = add_strip(outline, track->id, STRIP_SPANS);
            strip->layer = has_layers ? (int)source->layer : NO_VALUE;
        }
        *vec_push(&strip->sources) = *source;
    }
}

/* Folded stacks have no times, and so no place on the timeline. */
static bool is_timed(struct store *store, const struct series *series)
{
    struct row first;
    return series->root.summary.first_ts != series->root.summary.last_ts ||
           (store_first_row(store, series, FILTER_ALL, &first) && !(first.flags & ROW_UNTIMED));
}

static void add_point_strips(struct outline *outline, const struct track *track, enum shape shape)
{
    series_each (series, store_track_series(outline->store, track->id, shape))
        if (shape != SHAPE_SAMPLE || is_timed(outline->store, series)) {
            enum strip_type type = shape == SHAPE_COUNTER ? STRIP_COUNTER : STRIP_MARKS;
            struct strip *strip = add_strip(outline, track->id, type);
            *vec_push(&strip->sources) = (struct source){series, .color = track->color};
        }
}

static void add_track_rows(struct outline *outline)
{
    const struct catalog *catalog = &outline->store->catalog;
    vec_extend(&outline->rows, catalog->tracks.count);
    outline->rows.items[0] = (struct outline_row){.kind = "", .name = ""};
    for (uint32_t id = 1; id < catalog->tracks.count; id++) {
        const struct track *track = &catalog->tracks.items[id];
        outline->rows.items[id] = (struct outline_row){
            .kind = track->kind,
            .name = *track->name ? track->name : "(unnamed)",
            .unit = track->unit,
            .parent = shown_parent(catalog, track),
        };
        if (track->flags & TRACK_MIRRORS_PARENT)
            outline->rows.items[track->parent].mirror = id;
        if (strcmp(track->kind, "kernel") == 0)
            kernel_names_add(&outline->kernels, track->name);
        if (track->flags & TRACK_FOLDED)
            continue;
        add_point_strips(outline, track, SHAPE_INSTANT);
        add_point_strips(outline, track, SHAPE_SAMPLE);
        add_span_strips(outline, track);
        add_point_strips(outline, track, SHAPE_COUNTER);
    }
    kernel_names_shorten(&outline->kernels);
    vec_each (row, &outline->rows)
        if (is_kind(row, "kernel"))
            row->name = kernel_names_get(&outline->kernels, row->name);
}

/* Counters of one parent and unit share a scale, so a row above them can overlay or stack them. */
static void group_counters(struct outline *outline)
{
    struct interner keys = {0};
    VEC(uint32_t) first_of_key = {0};
    for (uint32_t id = 1, count = (uint32_t)outline->rows.count; id < count; id++) {
        struct outline_row row = outline->rows.items[id];
        if (row.strip_count != 1 || outline->strips.items[row.first_strip].type != STRIP_COUNTER)
            continue;
        char *key = xformat("%u %s", row.parent, row.unit ? row.unit : "");
        bool is_new;
        uint32_t index = interner_add(&keys, key, strlen(key), &is_new);
        free(key);
        if (index >= first_of_key.count) {
            *vec_push(&first_of_key) = id;
            continue;
        }
        uint32_t first = first_of_key.items[index];
        if (outline->rows.items[first].parent == row.parent) {
            outline->rows.items[first].parent = (uint32_t)outline->rows.count;
            *vec_push(&outline->rows) =
                (struct outline_row){"counters", "Counters", row.unit, row.parent};
        }
        outline->rows.items[id].parent = outline->rows.items[first].parent;
    }
    interner_free(&keys);
    vec_free(&first_of_key);
}

static int64_t rows_in(const struct source *source)
{
    return source->series->root.summary.count;
}

static void add_to_activity(struct outline *outline, uint32_t row, uint32_t *strip_id,
                            struct source source)
{
    if (!*strip_id) {
        uint32_t id = (uint32_t)outline->strips.count;
        add_strip(outline, row, STRIP_ACTIVITY);
        *strip_id = id;
    }
    *vec_push(&outline->strips.items[*strip_id].sources) = source;
}

static int compare_fullest_first(const void *left, const void *right)
{
    const struct source *a = left, *b = right;
    return rows_in(a) != rows_in(b) ? COMPARE(rows_in(b), rows_in(a))
                                    : COMPARE(a->series->serial, b->series->serial);
}

static void keep_fullest_sources(struct strip *strip)
{
    struct sources *sources = &strip->sources;
    vec_sort(sources, compare_fullest_first);
    size_t kept = MIN(sources->count, strip->row ? ACTIVITY_SOURCES : OVERVIEW_SOURCES);
    for (int64_t rows = 0; kept < MIN(sources->count, MOST_SOURCES); kept++)
        if ((rows = wrapping_add(rows, rows_in(&sources->items[kept]))) > CHEAP_ROWS)
            break;
    sources->count = kept;
}

static void add_activity(struct outline *outline, uint32_t row, struct source source)
{
    while ((row = outline->rows.items[row].parent))
        if (!outline->rows.items[row].strip_count)
            add_to_activity(outline, row, &outline->rows.items[row].activity, source);
}

/* Device work counts once, as its device's row has it. */
static void add_activity_strips(struct outline *outline)
{
    for (uint32_t id = 1, count = (uint32_t)outline->strips.count; id < count; id++) {
        struct strip strip = outline->strips.items[id];
        bool is_device = is_kind(&outline->rows.items[strip.row], "device");
        if (strip.type == STRIP_COUNTER ||
            (!is_device && outline_track(outline, strip.row)->device != NO_VALUE))
            continue;
        vec_each (source, &strip.sources) {
            add_activity(outline, strip.row, *source);
            add_to_activity(outline, 0,
                            is_device ? &outline->device_overview : &outline->host_overview,
                            *source);
        }
    }
    vec_each (strip, &outline->strips)
        if (strip->type == STRIP_ACTIVITY)
            keep_fullest_sources(strip);
}

static void count_events(struct outline *outline)
{
    const struct store *store = outline->store;
    outline->start = INT64_MAX;
    outline->end = INT64_MIN;
    series_each (series, store_all_series(store)) {
        const struct summary *all = &series->root.summary;
        if (series->shape > SHAPE_SAMPLE)
            continue;
        outline->start = MIN(outline->start, all->first_ts);
        outline->end = MAX(outline->end, all->end);
        if (series_holds_events(store, series))
            outline->event_count = wrapping_add(outline->event_count, all->count);
    }
    if (outline->start > outline->end)
        outline->start = outline->end = 0;

    for (uint32_t id = 1; id < outline->strips.count; id++) {
        const struct strip *strip = &outline->strips.items[id];
        int64_t count = 0;
        vec_each (source, &strip->sources)
            count = wrapping_add(count, rows_in(source));
        bool is_device = is_kind(&outline->rows.items[strip->row], "device");
        for (uint32_t at = strip->row; at; at = outline->rows.items[at].parent) {
            outline->rows.items[at].events = wrapping_add(outline->rows.items[at].events, count);
            outline->rows.items[at].has_device |= is_device;
        }
    }
}

struct outline *outline_create(struct store *store)
{
    struct outline *outline = NEW(struct outline);
    outline->store = store;
    outline->rolled_up = rollups_find(&store->catalog);
    vec_extend(&outline->strips, 1);
    add_track_rows(outline);
    group_counters(outline);
    count_events(outline);
    add_activity_strips(outline);
    first_view_open_rows(outline);
    return outline;
}

void outline_free(struct outline *outline)
{
    if (!outline)
        return;
    vec_each (strip, &outline->strips)
        vec_free(&strip->sources);
    vec_free(&outline->strips);
    vec_free(&outline->rows);
    rollups_free(outline->rolled_up, &outline->store->catalog);
    kernel_names_free(&outline->kernels);
    free(outline);
}

bool outline_row_holds(const struct outline *outline, uint32_t row, uint32_t track)
{
    if (row >= outline->rows.count || track >= outline->rows.count)
        return false;
    const struct track *own = outline_track(outline, row);
    if (own && (own->flags & TRACK_MIRRORS_PARENT))
        row = own->parent;
    for (const struct track *at = outline_track(outline, track); at;
         at = outline_track(outline, at->parent))
        if (at->id == row || outline->rows.items[at->id].parent == row)
            return true;
    return !row;
}

static void add_strips_of_row(const struct outline *outline, uint32_t id, struct source source,
                              struct outline_ids *strips)
{
    const struct outline_row *row = &outline->rows.items[id];
    for (uint32_t at = row->first_strip; at < row->first_strip + row->strip_count; at++) {
        const struct strip *strip = &outline->strips.items[at];
        bool is_merged = strip->type == STRIP_SPANS && strip->lane == NO_VALUE;
        if (is_merged ? source.series->shape == SHAPE_SPAN &&
                            (strip->layer == NO_VALUE || strip->layer == (int)source.layer)
                      : strip->sources.items[0].series == source.series)
            *vec_push(strips) = at;
    }
}

void outline_strips_showing(const struct outline *outline, const struct series *series,
                            struct outline_ids *strips)
{
    struct source source = source_of(&outline->store->catalog, series);
    for (const struct track *track = outline_track(outline, series->track); track;
         track = track->flags & TRACK_ROLLS_UP ? outline_track(outline, track->parent) : NULL) {
        add_strips_of_row(outline, track->id, source, strips);
        add_strips_of_row(outline, outline->rows.items[track->id].mirror, source, strips);
    }
}
