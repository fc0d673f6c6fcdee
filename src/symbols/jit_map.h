/* The names that a just-in-time compiler writes to /tmp/perf-PID.map while it runs. */
#pragma once

#include "symbols/module.h"

/* A zeroed one is empty. */
struct jit_map {
    VEC(struct jit_code *) all;
    struct map by_page; /* each a list, newest first */
    long bytes_read;
    int64_t looked_at; /* by CLOCK_MONOTONIC */
};

/* NULL if the map has nothing there. One older than `since`, by CLOCK_REALTIME, is that of an
 * earlier process with the same id. */
const struct site *jit_map_site(struct jit_map *map, struct modules *modules, pid_t pid,
                                int64_t since, uint64_t address);
void jit_map_free(struct jit_map *map);
