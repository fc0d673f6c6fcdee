/* The frames of one row, summed up. */
#pragma once

#include "analysis/frames/judge.h"

enum { FRAME_P50, FRAME_P90, FRAME_P95, FRAME_P99, FRAME_PERCENTILE_COUNT };

struct frame_totals {
    int64_t count, stutters;
    double time, stutter_time; /* the second is the sum of their excesses */
    int64_t percentiles[FRAME_PERCENTILE_COUNT]; /* by nearest rank */
    int64_t worst, worst_at;
    int64_t bounds[FRAME_BOUND_COUNT];
    double bound_times[FRAME_BOUND_COUNT];
    int64_t causes[STUTTER_CAUSE_COUNT];
    double cause_times[STUTTER_CAUSE_COUNT];
};

/* Each frame also goes to `visit`, unless that is NULL. */
struct frame_totals frame_totals_of(struct store *store, const struct series *series,
                                    struct filter window, frame_visitor *visit, void *context);

/* The series with the most frames in the window, or NULL. */
const struct series *frames_main_series(struct store *store, struct filter window);

static inline double frames_per_second(const struct frame_totals *totals)
{
    return 1e9 * (double)totals->count / totals->time;
}

/* That of the most time. */
enum frame_bound frames_main_bound(const struct frame_totals *totals);
/* As in "2 compilation, 1 io", the costliest first. To free. */
char *frames_list_causes(const struct frame_totals *totals);
