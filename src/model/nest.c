#include "model/nest.h"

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

void nest_insert(struct nest *nest, size_t depth, const struct event *event)
{
    struct row row = model_row_of_event(nest->model, event);
    struct store_writer *store = nest->model->store;
    row.depth = (int64_t)depth;
    if (row.id)
        store_append(store, store_series(store, nest->track, SHAPE_SPAN, lane_of_depth(row.depth)),
                     &row, event->args);
}
