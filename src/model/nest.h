/* Spans whose begin is known before their end. Checkpoints keep them while they are open. */
#pragma once

#include "model/model.h"

/* Spans that nest like calls, on a track of their own. */
struct nest {
    struct model *model;
    uint32_t track;
    VEC(struct row) open; /* outermost first */
    VEC(struct arg) args; /* of the open spans */
    VEC(struct series_writer *) lanes;
    size_t announced; /* how many of the open spans a checkpoint holds */
    int64_t latest; /* time never runs backwards here, even across cores */
    size_t index; /* in model.nests */
};

struct nest *nest_create(struct model *model, uint32_t track);
/* Ends the open spans at `ts` with these flags, and frees the nest. Gives their number. */
size_t nest_close(struct nest *nest, int64_t ts, unsigned flags);

/* Adds arguments to the innermost open span. */
void nest_add_args(struct nest *nest, const struct arg *args, size_t count);
struct series_writer *nest_add_lane(struct nest *nest, size_t depth);

static inline void nest_begin(struct nest *nest, int64_t ts, uint32_t label, enum event_kind kind,
                              unsigned flags)
{
    nest->latest = MAX(nest->latest, ts);
    struct row row = {
        .ts = nest->latest,
        .id = model_new_id(nest->model, nest->track),
        .depth = (int64_t)nest->open.count,
        .label = label,
        .kind = (uint8_t)kind,
        .flags = (uint8_t)flags,
    };
    *vec_push(&nest->open) = row;
}

/* Ends the innermost span; there must be one. */
static inline struct event_ref nest_end(struct nest *nest, int64_t ts, unsigned flags)
{
    size_t depth = --nest->open.count;
    struct row row = nest->open.items[depth];
    nest->latest = MAX(nest->latest, ts);
    nest->announced = MIN(nest->announced, depth);
    nest->args.count -= row.arg_count;
    row.dur = nest->latest - row.ts;
    row.flags |= (uint8_t)flags;
    struct series_writer *lane = LIKELY(depth < nest->lanes.count && nest->lanes.items[depth])
                                     ? nest->lanes.items[depth]
                                     : nest_add_lane(nest, depth);
    if (LIKELY(row.id))
        store_append(nest->model->store, lane, &row,
                     row.arg_count ? nest->args.items + nest->args.count : NULL);
    return (struct event_ref){row.id, row.ts, nest->latest};
}

/* A span that ends by handle, in any order. Its track takes no nest. */
struct open_span *span_start(struct model *model, const struct event *event);
/* Frees the handle. */
struct event_ref span_stop(struct model *model, struct open_span *span, int64_t ts, unsigned flags);

void model_announce_open_spans(struct model *model);
