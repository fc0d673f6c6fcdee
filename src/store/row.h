/* What a report holds. The numbers of these enums are part of the file format: only append. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

/* A link is kept at both of its ends, so that either end finds it without a search. */
enum shape {
    SHAPE_SPAN,
    SHAPE_INSTANT,
    SHAPE_COUNTER,
    SHAPE_SAMPLE,
    SHAPE_LINK_OUT,
    SHAPE_LINK_IN,
    SHAPE_ROLLUP, /* an index: the spans of several series again, merged. See model/rollup.h */
    SHAPE_COUNT,
};

enum event_kind {
    KIND_OTHER,
    KIND_RANGE,
    KIND_API,
    KIND_LIBRARY,
    KIND_OS,
    KIND_PYTHON,
    KIND_KERNEL,
    KIND_MEMCPY,
    KIND_MEMSET,
    KIND_GRAPH,
    KIND_VIDEO,
    KIND_COLLECTIVE,
    KIND_DRAW,
    KIND_FRAME,
    KIND_INSTRUCTION,
    KIND_THREAD_STATE,
    KIND_CPU,
    KIND_OVERHEAD,
    KIND_MARK,
    KIND_RESOURCE,
    KIND_CORE, /* a thread's stay on one CPU */
    KIND_MEMORY, /* an allocation or a release */
    KIND_MESSAGE, /* a call that sends, receives or waits for that; or a message's end in one */
    KIND_COUNT,
};

enum link_kind {
    LINK_LAUNCH,
    LINK_EVENT_WAIT,
    LINK_SYNC,
    LINK_WAKEUP,
    LINK_MESSAGE,
    LINK_PARENT,
    LINK_KIND_COUNT,
};

#define KIND_BIT(kind) (UINT64_C(1) << ((kind)&63))

const char *event_kind_name(unsigned kind);
const char *link_kind_name(unsigned kind);

enum row_flag {
    ROW_UNFINISHED = 1,
    ROW_CLIPPED = 2,
    ROW_UNTIMED = 4,
    ROW_DETACHED = 8, /* a range that is ended by handle, not by nesting */
};

struct row {
    int64_t ts, dur;
    uint64_t id; /* of a link: the event at this end */
    uint64_t peer; /* of a link: the event at the other end; of a projection: its range */
    union {
        int64_t value;
        int64_t depth; /* spans */
        int64_t peer_ts; /* links */
        double number; /* a counter's value, a sample's weight */
    };
    uint32_t label, stack;
    uint32_t first_arg; /* in the batch that holds the row */
    uint16_t arg_count;
    uint8_t kind, flags;
};

enum arg_type { ARG_INT, ARG_UINT, ARG_REAL, ARG_TEXT };

struct arg {
    uint32_t key; /* a string */
    uint32_t type;
    int64_t value; /* a real's bits, or a text's string */
};

struct batch {
    VEC(struct row) rows;
    VEC(struct arg) args;
};

/* What many events have in common. No field is NULL. */
struct label {
    const char *name; /* of a sample: its unit */
    const char *source;
    const char *domain;
    uint32_t color; /* ARGB; 0 if none was given */
};

/* One node of the stack tree. All but `address`, `parent` and `line` are strings. */
struct frame {
    uint64_t address;
    uint32_t parent, function, module, file, line, language;
};

_Static_assert(sizeof(struct frame) == 32, "stored as it is");

/* An event's id is its track and its number there, in 53 bits, so doubles hold it exactly. */
#define TRACK_LIMIT (UINT32_C(1) << 21)

static inline uint64_t event_id(uint32_t track, uint32_t number)
{
    return (uint64_t)track << 32 | number;
}

static inline uint32_t event_track(uint64_t id)
{
    return (uint32_t)(id >> 32);
}

static inline int64_t row_end(const struct row *row)
{
    return wrapping_add(row->ts, row->dur);
}

/* By start; a span comes before those that it contains. */
static inline int row_compare(const struct row *a, const struct row *b)
{
    if (a->ts != b->ts)
        return COMPARE(a->ts, b->ts);
    if (a->dur != b->dur)
        return COMPARE(b->dur, a->dur);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->peer, b->peer);
}

static inline const struct arg *batch_args(const struct batch *batch, const struct row *row)
{
    return row->arg_count ? batch->args.items + row->first_arg : NULL;
}

/* `args` has row->arg_count items. */
static inline void batch_add(struct batch *batch, const struct row *row, const struct arg *args)
{
    enum { ARGS_PER_CACHE_LINE = 64 / sizeof *args };
    struct row *added = vec_push(&batch->rows);
    __builtin_prefetch(added + 2, 1); /* the CPU does not follow dozens of batches by itself */
    /* By fields: a row that was just put together would stall loads wider than its stores. */
    _Static_assert(sizeof *row == 56, "each field is copied");
    added->ts = row->ts;
    added->dur = row->dur;
    added->id = row->id;
    added->peer = row->peer;
    added->value = row->value;
    added->label = row->label;
    added->stack = row->stack;
    added->first_arg = row->first_arg;
    added->arg_count = row->arg_count;
    added->kind = row->kind;
    added->flags = row->flags;
    if (row->arg_count && args) {
        added->first_arg = (uint32_t)batch->args.count;
        vec_reserve(&batch->args, row->arg_count);
        memcpy(batch->args.items + batch->args.count, args, row->arg_count * sizeof *args);
        batch->args.count += row->arg_count;
        for (size_t i = 0; i < row->arg_count; i += ARGS_PER_CACHE_LINE)
            __builtin_prefetch(batch->args.items + batch->args.count + ARGS_PER_CACHE_LINE + i, 1);
    }
}

static inline size_t batch_bytes(const struct batch *batch)
{
    return batch->rows.capacity * sizeof(struct row) + batch->args.capacity * sizeof(struct arg);
}

void batch_sort(struct batch *batch);
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);
