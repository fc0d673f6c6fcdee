/* Which stretches of a run become reports. All zeros means the whole of it. */
#pragma once

#include "base/vec.h"
#include "record/x11/overlay.h"
#include "wire/gate.h"

/* A range or frame of that name that takes longer. */
struct slow_trigger {
    char *pattern; /* as for fnmatch */
    int64_t threshold;
};

enum capture_start {
    START_WITH_PROGRAM,
    START_BY_PLAN,
    START_AFTER_DELAY,
    START_BY_HOTKEY,
    START_LATER,
};

struct capture_limits {
    uint64_t closing, closing_count; /* as in wire_plan */
    int64_t duration;
};

struct capture_options {
    enum capture_start start;
    struct wire_plan plan; /* its ticks are nanoseconds here */
    int64_t delay;
    bool expects_device; /* so a time counts from the first submit, however late that comes */
    const char *range_name, *range_domain; /* each may be NULL */
    int64_t duration; /* 0 for no limit */
    int64_t further_captures; /* after the first */
    int kill_signal; /* for the program after the last one, or 0 */

    int64_t keep_last, keep_after; /* the flight recorder's window; 0 for none */
    VEC(struct slow_trigger) triggers;

    struct overlay_options overlay;
    const char *session; /* its name, or NULL for the usual */
    void (*say)(const char *message); /* NULL to be quiet */
    /* Runs in a fork, with each capture's report. */
    void (*on_report)(const void *context, const char *path);
    const void *context;
};

static inline bool capture_is_selective(const struct capture_options *options)
{
    return options->start != START_WITH_PROGRAM || options->plan.closing || options->duration ||
           options->keep_last;
}
