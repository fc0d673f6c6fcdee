/* Lays a report out for viewers that know only processes and threads, on which slices must nest.
 *
 * Each thread and each stream becomes a line that takes all the spans beneath it. A span that
 * would overlap another without nesting goes to a further line of the same name.
 * Of processes that share a pid, as after an exec, all but the first get a made-up one. */
#pragma once

#include "model/report.h"

struct timeline_line {
    uint32_t number; /* from 1, over all lines */
    const struct track *track;
    int64_t pid, tid; /* made up where there are none, beyond those of any kernel */
    int64_t first_tid; /* of the line that this one continues, or its own */
};

struct timeline_event {
    const struct timeline_line *line; /* NULL for a counter */
    const struct track *track;
    int64_t pid;
    enum shape shape;
    const struct row *row;
    const struct arg *args;
};

/* All but `event` may be NULL. */
struct timeline_visitor {
    void (*process)(struct timeline_visitor *, int64_t pid, const char *name);
    void (*line)(struct timeline_visitor *, const struct timeline_line *line, const char *name);
    /* In order of start within a line. False asks for no more. */
    bool (*event)(struct timeline_visitor *, const struct timeline_event *event);
    /* The line's innermost span ends: after the events within it, before the next. */
    void (*end)(struct timeline_visitor *, const struct timeline_line *line, int64_t ts);
    size_t depth_limit; /* spans nested deeper go to a further line; 0 for no limit */
};

void timeline_walk(struct store *store, struct timeline_visitor *visitor);
/* What makes every time non-negative, as viewers want them; nearly always 0. */
int64_t timeline_time_to_add(struct store *store);
/* A device's row is named by its way down from the device. */
void timeline_add_name(struct buffer *name, const struct catalog *catalog,
                       const struct track *track);

/* The links at one event, in both directions. */
struct link_walk {
    struct store *store;
    uint64_t event;
    enum shape shape;
    struct cursor cursor;
};

void link_walk_start(struct link_walk *walk, struct store *store, uint64_t event);
/* False at the end, which the walk must be taken to. Both ends of a link get the same `id`. */
bool link_walk_next(struct link_walk *walk, const struct row **link, bool *is_cause, uint64_t *id);
