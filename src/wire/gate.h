/* Where a capture begins and ends, when the program's own events decide that.
 *
 * A probe turns its recording switch on by itself, so that the first event is not missed, and
 * tells the recorder, which turns on the others. Only the recorder turns switches off. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/hash.h"

enum wire_opening {
    WIRE_OPENS_NEVER,
    WIRE_OPENS_AT_ONCE, /* the recorder has begun it, and only the limit is counted */
    WIRE_OPENS_SOON, /* at the next frame if frames limit it, and else at the next submit */
    WIRE_OPENS_AFTER_FRAMES,
    WIRE_OPENS_AFTER_SUBMITS,
    WIRE_OPENS_AFTER_TICKS, /* since the first frame or submit */
    WIRE_OPENS_IN_RANGE,
    WIRE_OPENS_ON_REQUEST, /* cudaProfilerStart, or tutti_capture_start */
};

enum wire_closing { WIRE_CLOSES_NEVER, WIRE_CLOSES_AFTER_FRAMES, WIRE_CLOSES_AFTER_SUBMITS };

struct wire_plan {
    uint64_t opening, opening_count, closing, closing_count;
    uint64_t repeats; /* it is armed again after each capture */
    uint64_t outlasts_range; /* the end of the range, or a request to stop, closes nothing */
};

enum { WIRE_PLAN_NUMBERS = sizeof(struct wire_plan) / sizeof(uint64_t) };

/* The first plan comes with the environment, and has number 0. */
struct wire_gate {
    /* Written by the recorder. The number is odd while the plan changes. */
    _Atomic uint32_t plan_number;
    struct wire_plan plan;
    /* Written by the process. */
    _Atomic uint64_t progress; /* towards the plan's opening count */
    _Atomic uint32_t uses_device;
    _Atomic int32_t compilations; /* of pipelines, that are under way */
    _Atomic uint32_t window; /* its latest one on X11; 0 once the recorder has taken it */
};

enum wire_gate_change {
    WIRE_GATE_OPENED,
    WIRE_GATE_RELEASED, /* other processes may still hold the capture open */
    WIRE_GATE_AT_LIMIT,
};

struct wire_gate_news {
    uint64_t change, plan_number;
};

/* No name begins so, since zeros follow its end. */
#define WIRE_NO_RANGE_PREFIX UINT64_C(0x100)

static inline uint64_t wire_range_prefix(const char *name, size_t length)
{
    uint64_t prefix = 0;
    memcpy(&prefix, name, MIN(length, sizeof prefix));
    return prefix;
}

/* Of a range's name or domain. Never 0, which stands for any. */
static inline uint64_t wire_range_hash(const char *text, size_t length)
{
    return hash_bytes(length, text, length) | 1;
}
