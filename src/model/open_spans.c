#include "model/open_spans.h"

#include "model/nest.h"
#include "store/passing_labels.h"

struct open_span {
    struct row row;
    size_t index; /* in model.started */
    struct arg args[];
};

struct open_span *span_start(struct model *model, const struct event *event)
{
    struct row row = model_row_of_event(model, event);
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
