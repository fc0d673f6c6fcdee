/* What bound each frame, which frames are stutters, and why. docs/frames.md has the method. */
#pragma once

#include "analysis/frames/measure.h"

enum frame_bound { FRAME_CPU, FRAME_GPU, FRAME_PRESENTATION, FRAME_BOUND_COUNT };

/* The first are the activities. */
enum stutter_cause {
    STUTTER_PREEMPTION = ACTIVITY_COUNT,
    STUTTER_GPU,
    STUTTER_UNKNOWN,
    STUTTER_CAUSE_COUNT,
};

extern const char *const frame_bound_names[FRAME_BOUND_COUNT];
extern const char *const stutter_cause_names[STUTTER_CAUSE_COUNT];

struct judged_frame {
    struct measured_frame measured;
    enum frame_bound bound;
    bool is_stutter;

    /* Of a stutter. An excess is over the median of its neighbours. */
    unsigned cause;
    int64_t excess, cause_excess, gpu_excess;
};

/* False ends the walk. */
typedef bool frame_visitor(const struct judged_frame *frame, void *context);

/* Visits the frames of that series which touch the window, in order. Neighbours beyond the window
 * count, so a frame is judged alike in every window. False if the visitor ended the walk. */
bool frames_judge(struct store *store, const struct series *series, struct filter window,
                  frame_visitor *visit, void *context);
/* The same for each series of frames in turn. */
void frames_judge_all(const struct analysis_input *input, frame_visitor *visit, void *context);

static inline bool series_has_frames(const struct store *store, const struct series *series)
{
    return series_has_spans(store, series, KIND_BIT(KIND_FRAME));
}

/* A frame that only touches an end of the window is not in it. */
static inline bool frame_is_within(const struct row *span, struct filter window)
{
    return window.min_end == window.max_ts
               ? filter_passes(&window, span)
               : row_end(span) > window.min_end && span->ts < window.max_ts;
}
