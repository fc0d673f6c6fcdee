/* Where each frame's time went, from one sweep over its process's spans. */
#pragma once

#include "analysis/input.h"
#include "analysis/path/intervals.h"

/* What the presenting thread does. Where spans nest, the first of these counts. */
enum activity {
    ACTIVITY_OVERHEAD,
    ACTIVITY_COMPILATION,
    ACTIVITY_ALLOCATION,
    ACTIVITY_FENCE,
    ACTIVITY_PRESENTATION,
    ACTIVITY_DRIVER, /* any other call of a device API */
    ACTIVITY_IO,
    ACTIVITY_SLEEP,
    ACTIVITY_THREAD, /* it waits for another */
    ACTIVITY_BLOCKED, /* asleep outside of traced calls */
    ACTIVITY_RUNNING,
    ACTIVITY_COUNT,
};

/* The parts of a frame's time that are compared with its neighbours'. */
struct frame_times {
    int64_t length;
    int64_t activities[ACTIVITY_COUNT]; /* they add up to the length */
    int64_t preempted[ACTIVITY_COUNT]; /* the part of each without a CPU */
    int64_t gpu; /* any queue is busy */
};

struct measured_frame {
    struct store *store;
    struct row span;
    int64_t number;
    uint32_t process, thread; /* tracks; the thread is 0 if it is not known */
    bool knows_os_calls, knows_scheduling;

    struct frame_times times;
    int64_t gpu_wait, display_wait; /* they share the time of fences and presentation */
    struct row longest[ACTIVITY_COUNT], longest_work, longest_preemption; /* id 0 if none */
};

static inline int64_t frame_cpu_time(const struct measured_frame *frame)
{
    return frame->times.length - frame->gpu_wait - frame->display_wait;
}

/* A frame that was cut by the end of a capture or of its process has no known length. */
static inline bool span_is_whole_frame(const struct row *span)
{
    const int64_t furthest = INT64_C(1) << 60;
    return span->kind == KIND_FRAME && !(span->flags & (ROW_UNFINISHED | ROW_CLIPPED)) &&
           span->dur > 0 && span->dur < furthest && span->ts > -furthest && span->ts < furthest;
}

struct frame_meter;

/* For the frames of that series which start in that time. */
struct frame_meter *frame_meter_open(struct store *store, const struct series *frames,
                                     struct interval starts);
/* False after the last. */
bool frame_meter_next(struct frame_meter *meter, struct measured_frame *frame);
void frame_meter_close(struct frame_meter *meter);
