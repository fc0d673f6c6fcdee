/* The rows of the timeline. A row is drawn as strips, one below the other, and a strip is the unit
 * that tiles are asked for. All of it comes from the catalog, so it costs the same at any size. */
#pragma once

#include "analysis/input.h"
#include "analysis/names.h"
#include "model/rollup.h"

enum strip_type {
    STRIP_SPANS,
    STRIP_MARKS, /* instants or samples */
    STRIP_COUNTER,
    STRIP_ACTIVITY, /* how much happens in the rows under a closed one */
};

struct strip {
    enum strip_type type;
    uint32_t row;
    int lane, layer; /* NO_VALUE where it shows all */
    struct sources sources;
};

struct outline_row {
    const char *kind, *name, *unit;
    uint32_t parent; /* as shown; 0 at the top */
    uint32_t first_strip, strip_count;
    uint32_t activity; /* a strip, or 0 */
    uint32_t mirror; /* the child that shows the same spans, or 0 */
    int64_t events; /* in and under it; a row without any is not shown */
    bool has_device, starts_open;
};

struct outline {
    struct store *store;
    VEC(struct outline_row) rows; /* by track, followed by those that group counters */
    VEC(struct strip) strips; /* from 1 */
    struct sources *rolled_up; /* by track */
    struct kernel_names kernels;
    uint32_t host_overview, device_overview; /* strips, or 0 */
    int64_t start, end, event_count;
};

/* Of rows, or of strips. */
struct outline_ids {
    uint32_t *items;
    size_t count, capacity;
};

struct outline *outline_create(struct store *store);
void outline_free(struct outline *outline);

/* NULL if there is none. */
const struct strip *outline_strip(const struct outline *outline, int64_t id);
/* NULL for a row that groups counters. */
const struct track *outline_track(const struct outline *outline, uint32_t row);
/* Whether the track is that row or lies under it. Row 0 holds all. */
bool outline_row_holds(const struct outline *outline, uint32_t row, uint32_t track);

/* Adds the strips that draw the events of the series, their own first. */
void outline_strips_showing(const struct outline *outline, const struct series *series,
                            struct outline_ids *strips);
