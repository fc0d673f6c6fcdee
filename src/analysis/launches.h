/* Walks device work together with the call that launched it, and the ranges around that call.
 * A range contains work if the whole call lies within it, ends included, on the same thread. */
#pragma once

#include "analysis/span_names.h"

/* What is counted here concerns only ranges that contain work. */
struct launching_range {
    const struct span_name *name;
    int64_t ts, end;
    uint64_t serial; /* rises with the start, within a thread */
    int64_t level, children;
    int64_t work_count, work_ts, work_end; /* from the first start to the last end */
};

struct launch {
    uint64_t serial; /* from 1 */
    const struct row *work, *call; /* the call is NULL if it is not in the window or the trace */
    const struct span_name *work_name, *call_name;
    const struct track *work_track, *call_track;
    VEC(const struct launching_range *) ranges; /* outermost first */
};

struct launch_visitor {
    uint64_t work_kinds;
    bool wants_ranges, wants_unlaunched;
    void (*launch)(void *context, const struct launch *launch); /* may be NULL */
    /* After a range's last work. May be NULL. */
    void (*range)(void *context, const struct launching_range *range);
    void *context;
};

/* Walks the input of `names`, a thread at a time. */
void launches_walk(struct span_names *names, const struct launch_visitor *visitor);
