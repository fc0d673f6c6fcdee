/* Device work between its launch and its end, and the links that wait for its times.
 * Every launched work must be finished or abandoned; handles are counted references. */
#pragma once

#include "model/device.h"

enum work_order {
    WORK_AFTER_ALL = 1, /* waits for all earlier work in its stream, even if that is unordered */
    WORK_BARRIER = 2, /* all later work in its stream waits for it */
};

/* The host events that work depends on: directly, through other work, or through its stream. */
struct gating {
    unsigned holds; /* not 0 while one of them lacks its signal */
    bool was_held; /* at its launch */
    struct event_ref signal; /* the latest call that signalled one, or none */
};

/* `call` launched it, and may be none. The type and arguments are copied. */
struct work *work_launch(struct stream *stream, const struct work_type *type, unsigned order,
                         struct event_ref call, const struct arg *args, size_t arg_count);
/* A host event that work can wait for. It is finished with work_resolve. */
struct work *work_placeholder(void);
bool work_is_placeholder(const struct work *work);
struct gating work_gating(const struct work *work);

void work_finish(struct work *work, int64_t ts, int64_t dur);
void work_resolve(struct work *work, struct event_ref event);
/* Its links are dropped. Does nothing to work that has ended. */
void work_abandon(struct work *work);

void work_wait_for(struct model *model, struct work *work, struct work *dependency);
/* A host call returned because this work, or all that the stream then held, had ended. */
void work_synchronize(struct model *model, struct work *work, struct event_ref call);
void stream_synchronize(struct stream *stream, struct event_ref call);

struct work *work_retain(struct work *work);
void work_release(struct work *work);
void stream_release_work(struct stream *stream);
