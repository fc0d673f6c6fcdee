#include "model/projection.h"

#include "model/report.h"
#include "store/merge.h"
#include "store/span_finder.h"

#define PROJECTED_KINDS \
    (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_MEMCPY) | KIND_BIT(KIND_MEMSET) | \
     KIND_BIT(KIND_GRAPH) | KIND_BIT(KIND_DRAW) | KIND_BIT(KIND_VIDEO))

struct projection {
    uint32_t stream;
    struct row row;
};

/* One lane of ranges, walked in step with its thread's launches. */
struct range_lane {
    struct cursor cursor;
    const struct row *range;
    VEC(struct projection) projections; /* of that range, so far */
};

struct projector {
    struct model *model;
    struct store *store;
    struct span_finder calls, work;
    struct interner row_keys;
    VEC(uint32_t) rows; /* by key */
    bool projected;
};

struct thread_series {
    VEC(const struct series *) ranges, links;
};

/* The number of the row's key, which is added if it is new. */
static uint32_t row_key(struct projector *projector, uint32_t stream, const char *name)
{
    char *key = xformat("%u %s", stream, name);
    uint32_t index = interner_add(&projector->row_keys, key, strlen(key), NULL);
    vec_extend(&projector->rows, index + 1);
    free(key);
    return index;
}

static uint32_t projection_row(struct projector *projector, uint32_t stream, uint32_t range_label)
{
    const char *domain = store_label(projector->store, range_label).domain;
    char *name = *domain ? xformat("Ranges: %s", domain) : xstrdup("Ranges");
    uint32_t index = row_key(projector, stream, name);
    if (!projector->rows.items[index])
        projector->rows.items[index] =
            model_add_named_track(projector->model, stream, "projection", name, TRACK_DERIVED);
    free(name);
    return projector->rows.items[index];
}

static void extend_projection(struct projector *projector, struct range_lane *lane, uint32_t stream,
                              const struct row *work)
{
    vec_each (projection, &lane->projections)
        if (projection->stream == stream) {
            int64_t end = MAX(row_end(&projection->row), row_end(work));
            projection->row.ts = MIN(projection->row.ts, work->ts);
            projection->row.dur = wrapping_sub(end, projection->row.ts);
            return;
        }
    /* Outer ranges are met first and so get lower ids, which decides between equal extents. */
    uint32_t track = projection_row(projector, stream, lane->range->label);
    struct row row = {
        .ts = work->ts,
        .dur = work->dur,
        .id = model_new_id(projector->model, track),
        .peer = lane->range->id,
        .label = lane->range->label,
        .kind = KIND_RANGE,
    };
    *vec_push(&lane->projections) = (struct projection){stream, row};
}

static void store_projections(struct projector *projector, struct range_lane *lane)
{
    struct store_writer *writer = projector->model->store;
    vec_each (projection, &lane->projections) {
        uint32_t track = event_track(projection->row.id);
        store_append(writer, store_series(writer, track, SHAPE_SPAN, LANE_AUTO), &projection->row,
                     NULL);
        projector->projected = true;
    }
    lane->projections.count = 0;
}

static void project_launch(struct projector *projector, struct range_lane *lanes, size_t lane_count,
                           const struct row *link)
{
    uint32_t stream = track_ancestor(&projector->store->catalog, event_track(link->peer), "stream");
    const struct row *call = span_finder_find(&projector->calls, link->id, link->ts);
    const struct row *work = span_finder_find(&projector->work, link->peer, link->peer_ts);
    if (!stream || !call || !work || !(KIND_BIT(work->kind) & PROJECTED_KINDS))
        return;
    for (struct range_lane *lane = lanes; lane < lanes + lane_count; lane++) {
        /* A range that ends just as the call begins gives way to the next. */
        while (lane->range && row_end(lane->range) < wrapping_add(call->ts, call->dur > 0)) {
            store_projections(projector, lane);
            lane->cursor.filter.min_end = call->ts;
            lane->range = cursor_next(&lane->cursor);
        }
        if (lane->range && lane->range->kind == KIND_RANGE && lane->range->ts <= call->ts &&
            row_end(call) <= row_end(lane->range))
            extend_projection(projector, lane, stream, work);
    }
}

static void project_thread(struct projector *projector, const struct thread_series *thread)
{
    size_t lane_count = thread->ranges.count;
    struct range_lane *lanes = xcalloc(lane_count, sizeof *lanes);
    for (size_t i = 0; i < lane_count; i++) {
        cursor_open(&lanes[i].cursor, projector->store, thread->ranges.items[i], FILTER_ALL);
        lanes[i].range = cursor_next(&lanes[i].cursor);
    }
    struct merge links;
    merge_init(&links);
    vec_each (series, &thread->links)
        merge_add(&links, projector->store, *series, FILTER_ALL);
    for (const struct merge_source *link; (link = merge_next(&links));)
        if (link->row->kind == LINK_LAUNCH)
            project_launch(projector, lanes, lane_count, link->row);
    merge_free(&links);
    span_finder_free(&projector->calls);
    span_finder_free(&projector->work);
    for (size_t i = 0; i < lane_count; i++) {
        store_projections(projector, &lanes[i]);
        cursor_close(&lanes[i].cursor);
        vec_free(&lanes[i].projections);
    }
    free(lanes);
}

static struct thread_series *series_by_thread(const struct store *store)
{
    struct thread_series *threads = xcalloc(store->catalog.tracks.count, sizeof *threads);
    series_each (series, store_all_series(store)) {
        uint32_t thread = track_ancestor(&store->catalog, series->track, "thread");
        if (thread && series->shape == SHAPE_SPAN && (series->kinds & KIND_BIT(KIND_RANGE)))
            *vec_push(&threads[thread].ranges) = series;
        if (thread && series->shape == SHAPE_LINK_OUT && (series->kinds & KIND_BIT(LINK_LAUNCH)))
            *vec_push(&threads[thread].links) = series;
    }
    return threads;
}

bool project_ranges(struct model *model)
{
    struct projector projector = {.model = model};
    struct error ignored;
    if (store_open(model->store->file.fd, &projector.store, &ignored) != STORE_OPENED)
        return false;
    const struct catalog *catalog = &projector.store->catalog;
    projector.calls.store = projector.work.store = projector.store;

    /* A recovered report may have the rows already, though never their spans. */
    vec_each (track, &catalog->tracks)
        if (strcmp(track->kind, "projection") == 0) {
            uint32_t index = row_key(&projector, track->parent, track->name);
            projector.rows.items[index] = track->id;
        }

    struct thread_series *threads = series_by_thread(projector.store);
    for (struct thread_series *thread = threads; thread < threads + catalog->tracks.count;
         thread++) {
        if (thread->ranges.count && thread->links.count)
            project_thread(&projector, thread);
        vec_free(&thread->ranges);
        vec_free(&thread->links);
    }
    free(threads);
    interner_free(&projector.row_keys);
    vec_free(&projector.rows);
    store_close(projector.store);
    return projector.projected;
}
