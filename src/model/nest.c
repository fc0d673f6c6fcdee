#include "model/nest.h"

#include "store/passing_labels.h"

struct open_span {
    struct row row;
    size_t index; /* in model.started */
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
    span->index = model->started.count;
    *vec_push(&model->started) = span;
    return span;
}

static void move_started(struct model *model, size_t from, size_t to)
{
    if (from != to)
        (model->started.items[to] = model->started.items[from])->index = to;
}

struct event_ref span_stop(struct model *model, struct open_span *span, int64_t ts, unsigned flags)
{
    size_t gap = span->index;
    if (gap < model->announced) {
        move_started(model, --model->announced, gap);
        gap = model->announced;
    }
    move_started(model, --model->started.count, gap);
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
    for (; model->announced < model->started.count; model->announced++) {
        const struct open_span *span = model->started.items[model->announced];
        struct row row = span->row;
        row.depth = -1;
        store_announce(model->store, &row, span->args);
    }
}

void model_announce_anew(struct model *model)
{
    vec_each (nest, &model->nests)
        (*nest)->announced = (*nest)->lanes.count = 0;
    model->announced = 0;
}

void model_visit_open_spans(struct model *model, void (*visit)(void *, const struct row *),
                            void *context)
{
    vec_each (nest, &model->nests)
        vec_each (span, &(*nest)->open) {
            struct row row;
            nested_span_to_row(span, (size_t)(span - (*nest)->open.items), span->ts, &row);
            visit(context, &row);
        }
    vec_each (span, &model->started)
        visit(context, &(*span)->row);
}

static void keep_label(void *store, const struct row *span)
{
    passing_labels_note(store, span->label, false);
}

void model_turn_labels(struct model *model, int64_t now)
{
    model_visit_open_spans(model, keep_label, model->store);
    passing_labels_turn(model->store, now);
}

/* More than a track can use between two calls. */
#define NUMBERS_AHEAD (UINT32_C(1) << 28)

static void pass_over(void *context, const struct row *span)
{
    struct store_writer *store = context;
    uint32_t *numbered = &store->events_numbered.items[event_track(span->id)];
    if ((uint32_t)span->id > *numbered && (uint32_t)span->id - *numbered < NUMBERS_AHEAD)
        *numbered = (uint32_t)span->id;
}

void model_reuse_numbers(struct model *model)
{
    vec_each (numbered, &model->store->events_numbered)
        if (*numbered > UINT32_MAX - NUMBERS_AHEAD)
            *numbered = 0;
    model_visit_open_spans(model, pass_over, model->store);
}

void nest_insert(struct nest *nest, size_t depth, const struct event *event)
{
    struct row row = model_new_row(nest->model, event);
    struct store_writer *store = nest->model->store;
    row.depth = (int64_t)depth;
    if (row.id)
        store_append(store, store_series(store, nest->track, SHAPE_SPAN, lane_of_depth(row.depth)),
                     &row, event->args);
}
