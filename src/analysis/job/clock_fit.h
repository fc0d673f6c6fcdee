/* How two clocks stand to each other: at the one's time x, the other shows x + y, and y is a line.
 *
 * Whatever is sent arrives later, which puts the line above some points and below others. Members
 * leave a collective at about the same time, which says where between those it is likely to be. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

#define FASTEST_DRIFT 500e-6 /* the most that NTP allows for */

enum { MOST_GUESSES = 64 };

struct point {
    double x, y;
};

struct points {
    struct point *items;
    size_t count, capacity;
};

struct clock_evidence {
    struct points floor, ceiling; /* convex hulls */
    struct points guesses; /* evenly thinned */
    size_t guesses_seen, stride;
};

struct line {
    double offset, slope;
};

struct clock_fit {
    struct line line;
    double error; /* infinite if the evidence is one-sided */
    double likely_error; /* by how far the guesses stray from the line; no more than that */
    bool keeps_prior, is_consistent;
};

/* Points are to come by rising x; others are passed over. */
void evidence_add_floor(struct clock_evidence *evidence, struct point point);
void evidence_add_ceiling(struct clock_evidence *evidence, struct point point);
void evidence_add_guess(struct clock_evidence *evidence, struct point point);
void evidence_free(struct clock_evidence *evidence);

/* The prior is that y is 0. It is kept if nothing contradicts it; with `is_shared`, the clocks are
 * believed to be one, and only what is impossible counts. The error holds for x from 0 to `end`. */
struct clock_fit clock_fit(const struct clock_evidence *evidence, double end, bool is_shared);

static inline double line_at(struct line line, double x)
{
    return line.offset + line.slope * x;
}
