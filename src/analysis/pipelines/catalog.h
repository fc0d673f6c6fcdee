/* A report's pipelines, gathered from the instants on its rows of kind "pipelines" and from the
 * device work that names them. docs/sql.md lists those instants. */
#pragma once

#include "analysis/input.h"
#include "base/map.h"

enum pipeline_statistic {
    PIPELINE_VERTICES,
    PIPELINE_FRAGMENTS,
    PIPELINE_COMPUTES,
    PIPELINE_STATISTIC_COUNT,
};

struct pipeline_use {
    int64_t count, time;
    int64_t invocations[PIPELINE_STATISTIC_COUNT]; /* -1 where none were counted */
};

/* Any text may be NULL, and a number is -1 where it is not known. */
struct pipeline_stage {
    const char *stage, *entry_point, *hash, *file, *language, *local_size;
    int64_t shader, bytes, compile_time;
};

/* An instant whose arguments are left in the report. */
struct pipeline_note {
    const struct series *series;
    uint64_t id;
    int64_t shader;
};

struct pipeline {
    uint32_t process; /* its track */
    int64_t number; /* 0 stands for the process's work that no single pipeline did */
    const char *name, *type, *cache;
    int64_t compile_time;
    VEC(struct pipeline_stage) stages;
    VEC(struct pipeline_note) executables;
    struct pipeline_use use;
    struct row compilation, longest, next; /* id 0 if there is none */
};

struct pipeline_catalog {
    struct store *store;
    VEC(struct pipeline *) all; /* by GPU time, the most first */
    VEC(struct pipeline_note) sources;
    struct map by_number;
    struct interner texts;
};

static inline bool series_describes_pipelines(const struct store *store,
                                              const struct series *series)
{
    return series->shape == SHAPE_INSTANT &&
           strcmp(store->catalog.tracks.items[series->track].kind, "pipelines") == 0;
}

/* Use counts within the window. A pipeline's `next` is its first work that starts after `after`. */
void pipeline_catalog_read(struct pipeline_catalog *catalog, struct store *store,
                           struct filter window, int64_t after);
/* NULL if there is none. */
struct pipeline *pipeline_catalog_find(const struct pipeline_catalog *catalog, uint32_t process,
                                       int64_t number);
void pipeline_catalog_free(struct pipeline_catalog *catalog);

/* Those of one stage, or with NULL of all; -1 if none were counted. */
int64_t pipeline_invocations(const struct pipeline *pipeline, const char *stage);
