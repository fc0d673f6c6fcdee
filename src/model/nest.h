/* Spans that nest like calls, whose begin is known before their end. */
#pragma once

#include "model/model.h"

struct nested_span {
    int64_t ts;
    uint64_t id;
    uint32_t label;
    uint16_t arg_count;
    uint8_t kind, flags;
    uint32_t stack;
};

/* It has a track of its own. */
struct nest {
    struct model *model;
    uint32_t track;
    VEC(struct nested_span) open; /* outermost first */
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

static inline void nest_begin(struct nest *nest, int64_t ts, uint32_t label, enum event_kind kind,
                              unsigned flags)
{
    uint64_t id = model_new_id(nest->model, nest->track);
    struct nested_span *span = vec_push(&nest->open);
    span->ts = nest->latest = MAX(nest->latest, ts);
    span->id = id;
    span->label = label;
    span->stack = span->arg_count = 0;
    span->kind = (uint8_t)kind;
    span->flags = (uint8_t)flags;
}

/* Field by field: copying a row that was just put together stalls the CPU for longer than all
 * else that a span costs. */
static ALWAYS_INLINE void nested_span_to_row(const struct nested_span *span, size_t depth,
                                             int64_t end, struct row *row)
{
    row->ts = span->ts;
    row->dur = end - span->ts;
    row->id = span->id;
    row->peer = 0;
    row->depth = (int64_t)depth;
    row->label = span->label;
    row->stack = span->stack;
    row->first_arg = 0;
    row->arg_count = span->arg_count;
    row->kind = span->kind;
    row->flags = span->flags;
}

void nest_store_slowly(struct nest *nest, size_t depth, unsigned flags);
struct event_ref nest_leaf_slowly(struct nest *nest, int64_t ts, int64_t end, uint32_t label,
                                  enum event_kind kind);

/* Ends the innermost span; there must be one. */
static ALWAYS_INLINE struct event_ref nest_end(struct nest *nest, int64_t ts, unsigned flags)
{
    size_t depth = --nest->open.count;
    const struct nested_span *span = &nest->open.items[depth];
    int64_t end = nest->latest = MAX(nest->latest, ts);
    nest->announced = MIN(nest->announced, depth);
    struct series_writer *lane = depth < nest->lanes.count ? nest->lanes.items[depth] : NULL;
    struct row *row =
        LIKELY(lane && !span->arg_count && !flags && span->id) ? store_append_in_place(lane) : NULL;
    if (LIKELY(row))
        nested_span_to_row(span, depth, end, row);
    else
        nest_store_slowly(nest, depth, flags);
    return (struct event_ref){span->id, span->ts, end};
}

/* A begin and its end at once: most spans have no children. */
static ALWAYS_INLINE struct event_ref nest_leaf(struct nest *nest, int64_t ts, int64_t end,
                                                uint32_t label, enum event_kind kind)
{
    size_t depth = nest->open.count;
    struct series_writer *lane = depth < nest->lanes.count ? nest->lanes.items[depth] : NULL;
    uint32_t *numbered = &nest->model->store->events_numbered.items[nest->track];
    struct row *row = LIKELY(lane && *numbered < UINT32_MAX && ts >= nest->latest && end >= ts)
                          ? store_append_in_place(lane)
                          : NULL;
    if (UNLIKELY(!row))
        return nest_leaf_slowly(nest, ts, end, label, kind);
    struct nested_span span = {ts, event_id(nest->track, ++*numbered), label, 0, (uint8_t)kind, 0};
    nest->latest = end;
    nested_span_to_row(&span, depth, end, row);
    return (struct event_ref){span.id, ts, end};
}

/* A span that is learned of late. `event` must name the nest's track. */
void nest_insert(struct nest *nest, size_t depth, const struct event *event);
