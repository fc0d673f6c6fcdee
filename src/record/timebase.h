/* Maps the probe's ticks onto the report's time: CLOCK_MONOTONIC_RAW since the origin.
 *
 * The map is piecewise linear and never revised, so one tick always gives one time. Each piece
 * is laid ahead of the present, aimed by the latest snapshot, and no longer than the stretch
 * over which its rate was measured. That keeps the error to tens of nanoseconds. */
#pragma once

#include "base/clock.h"
#include "model/model.h"

struct knot {
    uint64_t ticks;
    int64_t ts;
};

struct timebase {
    struct {
        uint64_t first_ticks, tick_count;
        uint64_t ns_per_tick; /* times 2^TIMEBASE_SHIFT */
        int64_t first_ts;
    } piece; /* the last one used */
    bool uses_counter;
    int64_t origin_raw_ns;
    struct knot measured;
    VEC(struct knot) knots;
};

#define TIMEBASE_SHIFT 48

/* Whether the kernel trusts the CPU's counter. */
bool timebase_has_counter(void);

void timebase_start(struct timebase *timebase);
void timebase_free(struct timebase *timebase);
/* Makes `piece` the one that holds the ticks, and gives them within what is possible. */
__attribute__((cold)) uint64_t timebase_find_piece(struct timebase *timebase, uint64_t ticks);

/* Ticks from before the origin or from the future are taken for the nearest possible. */
static inline int64_t timebase_convert(struct timebase *timebase, uint64_t ticks)
{
    if (UNLIKELY(ticks - timebase->piece.first_ticks >= timebase->piece.tick_count))
        ticks = timebase_find_piece(timebase, ticks);
    __uint128_t scaled =
        (__uint128_t)(ticks - timebase->piece.first_ticks) * timebase->piece.ns_per_tick;
    return timebase->piece.first_ts + (int64_t)(scaled >> TIMEBASE_SHIFT);
}

static inline uint64_t timebase_ticks(const struct timebase *timebase)
{
    return clock_ticks(timebase->uses_counter);
}

static inline int64_t timebase_now(struct timebase *timebase)
{
    return timebase_convert(timebase, timebase_ticks(timebase));
}

/* Good to a percent or so. It waits until enough time has passed to tell. */
double timebase_ticks_per_ns(const struct timebase *timebase);
/* What to add to a reading of that clock, now, to get the report's time. */
int64_t timebase_offset_of(const struct timebase *timebase, clockid_t clock);
/* Stores where each of the host's clocks stands. */
void timebase_snapshot(const struct timebase *timebase, struct model *model);
