/* What a row shows when others roll up into it.
 *
 * A stream's row draws the series of all its kernels, and each series costs a reader some blocks at
 * every zoom. So where a row has many, sealing merges those that look alike into one roll-up
 * series. Its rows keep their events' ids, and have no arguments. */
#pragma once

#include "store/writer.h"

enum work_layer { LAYER_GRAPH, LAYER_COMPUTE, LAYER_MEMORY, LAYER_VIDEO, LAYER_COUNT };

struct source {
    const struct series *series;
    enum work_layer layer;
    uint32_t color; /* of the tracks that its spans lie on */
};

struct sources {
    struct source *items;
    size_t count, capacity;
};

struct source source_of(const struct catalog *catalog, const struct series *series);

/* By track: the fewest series that hold its spans and those rolled up into it. */
struct sources *rollups_find(const struct catalog *catalog);
void rollups_free(struct sources *by_track, const struct catalog *catalog);

/* Adds roll-up series to a sealed report. If that gives true, seal it and call this again. */
bool rollups_add(struct store_writer *writer);
