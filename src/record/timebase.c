#include "record/timebase.h"

#include "base/file.h"

bool timebase_has_counter(void)
{
    char source[64];
    const char *forced = getenv("TUTTI_CLOCK");
    return !(forced && strcmp(forced, "system") == 0) &&
           file_first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                           source, sizeof source) &&
           strcmp(source, CLOCK_COUNTER_SOURCE) == 0;
}

#define COUNTER_CLOCK ((clockid_t)-1)

/* Reads a clock between two readings of the report's, and keeps the tightest of a few tries. */
static struct knot read_clock(const struct timebase *timebase, clockid_t clock)
{
    struct knot best = {0};
    int64_t best_gap = INT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        int64_t before = clock_ns(CLOCK_MONOTONIC_RAW);
        uint64_t reading =
            clock == COUNTER_CLOCK ? timebase_ticks(timebase) : (uint64_t)clock_ns(clock);
        int64_t gap = clock_ns(CLOCK_MONOTONIC_RAW) - before;
        if (gap < best_gap) {
            best_gap = gap;
            best = (struct knot){reading, before + gap / 2 - timebase->origin_raw_ns};
        }
    }
    return best;
}

void timebase_start(struct timebase *timebase)
{
    *timebase = (struct timebase){.uses_counter = timebase_has_counter()};
    struct knot origin = read_clock(timebase, COUNTER_CLOCK);
    timebase->origin_raw_ns = timebase->uses_counter ? origin.ts : (int64_t)origin.ticks;
    timebase->measured = (struct knot){origin.ticks, 0};
    *vec_push(&timebase->knots) = timebase->measured;
    if (!timebase->uses_counter)
        *vec_push(&timebase->knots) = (struct knot){origin.ticks + (1ULL << 62), 1LL << 62};
}

void timebase_free(struct timebase *timebase)
{
    vec_free(&timebase->knots);
}

static void lay_next_piece(struct timebase *timebase)
{
    struct knot now = read_clock(timebase, COUNTER_CLOCK), last = vec_last(&timebase->knots);
    double ticks = (double)MAX((int64_t)(now.ticks - timebase->measured.ticks), 1);
    double ns = (double)MAX(now.ts - timebase->measured.ts, 1);
    double ahead = MIN((double)now.ts / ns, MIN(2, (double)NS_PER_S / ns));
    struct knot next = {now.ticks + (uint64_t)(ticks * ahead), now.ts + (int64_t)(ns * ahead)};
    *vec_push(&timebase->knots) =
        (struct knot){MAX(next.ticks, last.ticks + 1), MAX(next.ts, last.ts)};
    timebase->measured = now;
}

uint64_t timebase_find_piece(struct timebase *timebase, uint64_t ticks)
{
    if (ticks >= vec_last(&timebase->knots).ticks) {
        uint64_t now = timebase_ticks(timebase);
        ticks = MIN(ticks, now);
    }
    ticks = MAX(ticks, timebase->knots.items[0].ticks);
    while (ticks >= vec_last(&timebase->knots).ticks)
        lay_next_piece(timebase);

    const struct knot *end = &vec_last(&timebase->knots);
    while (end[-1].ticks > ticks)
        end--;
    timebase->piece.first_ticks = end[-1].ticks;
    timebase->piece.first_ts = end[-1].ts;
    timebase->piece.tick_count = end->ticks - end[-1].ticks;
    timebase->piece.ns_per_tick =
        (uint64_t)(((__uint128_t)(end->ts - end[-1].ts) << TIMEBASE_SHIFT) /
                   timebase->piece.tick_count);
    return ticks;
}

double timebase_ticks_per_ns(const struct timebase *timebase)
{
    struct knot now;
    do
        now = read_clock(timebase, COUNTER_CLOCK);
    while (now.ts < 50 * NS_PER_US);
    return (double)(now.ticks - timebase->knots.items[0].ticks) / (double)now.ts;
}

int64_t timebase_offset_of(const struct timebase *timebase, clockid_t clock)
{
    if (clock == CLOCK_MONOTONIC_RAW)
        return -timebase->origin_raw_ns;
    struct knot reading = read_clock(timebase, clock);
    return reading.ts - (int64_t)reading.ticks;
}

void timebase_snapshot(const struct timebase *timebase, struct model *model)
{
    static const struct {
        const char *domain;
        clockid_t clock;
    } clocks[] = {
        {"realtime", CLOCK_REALTIME}, {"monotonic", CLOCK_MONOTONIC}, {"ticks", COUNTER_CLOCK}};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct knot reading = read_clock(timebase, clocks[i].clock);
        model_clock_snapshot(model, clocks[i].domain, (int64_t)reading.ticks, reading.ts);
    }
}
