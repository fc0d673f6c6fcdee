/* A tile is one strip over 256 bins of time. It lists the spans that are wide enough to be seen,
 * and sums up the others by bin. Where a whole entry of the summary tree is no wider than a bin,
 * its rows are not read, so the work is bounded by the number of bins and not by that of events.
 * A strip of activity, which has many sources, allows entries of a few bins. */
#pragma once

#include "analysis/timeline/outline.h"

/* viewer/src/api/tile.ts has these too. */
enum {
    TILE_BINS = 256,
    TILE_HIGHEST_LEVEL = 52,
    TILE_LISTED_BINS = 2, /* a span this wide is listed */
    TILE_MOST_LISTED = 2048,
};

#define TILE_FURTHEST_START (INT64_C(1) << 61)

/* What decides an event's name and colour. */
struct look {
    uint32_t label, color;
    uint8_t kind;
};

struct tile_span {
    int64_t ts, dur;
    uint64_t id;
    struct look look;
};

struct bin {
    int64_t count; /* of the events that start in it */
    double busy; /* how much of their time, and of earlier ones', lies in it */
    int64_t longest;
    struct look look; /* of the longest */
    bool is_used, is_outlier;
    double low, high, sum, last; /* of a counter */
    bool knows_last;
};

struct tile {
    int level; /* a bin has 2^level ns */
    int64_t start;
    VEC(struct tile_span) spans;
    struct bin bins[TILE_BINS];
    double before; /* the counter's value at the start; NaN if it had none */
};

/* Fills a tile that has only its level and start. The caller frees its spans. */
void tile_fill(struct tile *tile, struct store *store, const struct strip *strip);

/* The time of the strip's spans that lies between those two, and how many touch it. */
struct summary strip_total(struct store *store, const struct strip *strip, int64_t from,
                           int64_t to);
/* The part of that time in which any of them ran; -1 if they may overlap and are very many. */
int64_t strip_coverage(struct store *store, const struct strip *strip, int64_t from, int64_t to,
                       const struct summary *total);
