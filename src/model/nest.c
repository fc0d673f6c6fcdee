#include "model/nest.h"

#define ANNOUNCED SIZE_MAX

struct open_span {
    struct row row;
    size_t index; /* in model.unannounced, or ANNOUNCED */
    struct arg args[];
};

struct nest *nest_create(struct model *model, uint32_t track)
{
    struct nest *nest = NEW(struct nest);
    nest->model = model;
    nest->track = track;
    nest->latest = INT64_MIN;
    nest->index = model->nests.count;
    *vec_push(&model->nests) = nest;
    return nest;
}

size_t nest_close(struct nest *nest, int64_t ts, unsigned flags)
{
    size_t unfinished = nest->open.count;
    /* Past the deepest lane, spans share one series, which sealing then puts in order. */
    while (nest->open.count)
        nest_end(nest, ts, flags);
    vec_last(&nest->model->nests)->index = nest->index;
    vec_remove_unordered(&nest->model->nests, nest->index);
    vec_free(&nest->open);
    vec_free(&nest->args);
    vec_free(&nest->lanes);
    free(nest);
    return unfinished;
}

void nest_add_args(struct nest *nest, const struct arg *args, size_t count)
{
    struct nested_span *span = &vec_last(&nest->open);
    for (size_t i = 0; i < count && span->arg_count < UINT16_MAX; i++, span->arg_count++)
        *vec_push(&nest->args) = args[i];
}

void nest_store_slowly(struct nest *nest, size_t depth, unsigned flags)
{
    struct row row;
    nested_span_to_row(&nest->open.items[depth], depth, nest->latest, &row);
    row.flags |= (uint8_t)flags;
    nest->args.count -= row.arg_count;

    uint32_t lane = lane_of_depth((int64_t)depth);
    vec_extend(&nest->lanes, lane + 1);
    if (!nest->lanes.items[lane])
        nest->lanes.items[lane] = store_series(nest->model->store, nest->track, SHAPE_SPAN, lane);
    if (row.id)
        store_append(nest->model->store, nest->lanes.items[lane], &row,
                     row.arg_count ? nest->args.items + nest->args.count : NULL);
}

struct event_ref nest_leaf_slowly(struct nest *nest, int64_t ts, int64_t end, uint32_t label,
                                  enum event_kind kind)
{
    nest_begin(nest, ts, label, kind, 0);
    return nest_end(nest, end, 0);
}

struct open_span *span_start(struct model *model, const struct event *event)
{
    struct row row = model_new_row(model, event);
    struct open_span *span = xmalloc(sizeof *span + row.arg_count * sizeof *span->args);
    span->row = row;
    for (size_t i = 0; i < row.arg_count; i++)
        span->args[i] = event->args[i];
    span->index = model->unannounced.count;
    *vec_push(&model->unannounced) = span;
    return span;
}

struct event_ref span_stop(struct model *model, struct open_span *span, int64_t ts, unsigned flags)
{
    if (span->index != ANNOUNCED) {
        vec_last(&model->unannounced)->index = span->index;
        vec_remove_unordered(&model->unannounced, span->index);
    }
    struct row row = span->row;
    row.dur = MAX(ts - row.ts, 0);
    row.flags |= (uint8_t)flags;
    if (row.id)
        store_append(model->store,
                     store_series(model->store, event_track(row.id), SHAPE_SPAN, LANE_AUTO), &row,
                     span->args);
    free(span);
    return (struct event_ref){row.id, row.ts, row_end(&row)};
}

static void announce_nest(struct nest *nest)
{
    size_t first_arg = nest->args.count;
    for (size_t depth = nest->open.count; depth > nest->announced; depth--) {
        const struct nested_span *span = &nest->open.items[depth - 1];
        struct row row;
        nested_span_to_row(span, depth - 1, span->ts, &row);
        first_arg -= row.arg_count;
        store_announce(nest->model->store, &row,
                       row.arg_count ? nest->args.items + first_arg : NULL);
    }
    nest->announced = nest->open.count;
}

void model_announce_open_spans(struct model *model)
{
    vec_each (nest, &model->nests)
        announce_nest(*nest);
    vec_each (each, &model->unannounced) {
        struct open_span *span = *each;
        struct row row = span->row;
        row.depth = -1;
        store_announce(model->store, &row, span->args);
        span->index = ANNOUNCED;
    }
    model->unannounced.count = 0;
}
