/* Predicts a run in which the spans of some names take another time. */
#pragma once

#include "analysis/path/replay.h"

enum { MOST_CHANGES = 32 };

struct change {
    char *name;
    double factor;
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

/* Adds those of the text, which has NAME=FACTOR on each line, or between commas. */
bool changes_parse(struct changes *changes, const char *text, struct error *error);
void changes_free(struct changes *changes);

/* Whether it names both a kernel and a range. */
bool what_if_is_ambiguous(const struct graph *graph, const char *name);

/* Changes only what lies within that time. A name that matches nothing there is refused, with near
 * matches, unless `error` is NULL. */
bool what_if(const struct path *path, const struct changes *changes, struct interval within,
             struct replayed *result, struct error *error);
