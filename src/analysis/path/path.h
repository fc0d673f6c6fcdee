/* The critical path: from the run's end back to its start, always on to what came last. */
#pragma once

#include "analysis/path/graph.h"

/* It lasts until the next begins. On a stream it is a piece of work, after the gap before that. */
struct segment {
    int64_t from;
    uint32_t actor, node; /* on a thread, the node is the wait that let it go on, or NONE */
    uint8_t cause; /* of its start: a wait_type, or one of those below */
};

enum { CAUSE_LAUNCH = WAIT_UNSEEN + 1, CAUSE_TURN, CAUSE_UNKNOWN };

struct path {
    struct graph *graph;
    VEC(struct segment) segments; /* they cover the graph's extent, if it has any actor */
    /* When the path rests on a guess; and when its later part waited for each of these. */
    struct intervals inferred, behind_lock, behind_gil;
};

/* Work that could have started long before it did was held up by something that is not traced. */
static inline bool path_is_stall(const struct segment *segment, const struct node *work)
{
    return work->ts - segment->from > 2 * NS_PER_MS;
}

struct path path_find(struct graph *graph);
void path_free(struct path *path);

/* A stretch of the path with one innermost span. */
struct piece {
    struct interval time;
    const struct segment *segment; /* NULL if there is no actor at all */
    const struct actor *actor;
    const struct node *node; /* NULL for untraced time; for a gap, the work after it */
    uint32_t name;
    uint32_t function; /* the name of a sample there, or of a call's caller; or NONE */
    bool is_work;
};

typedef void piece_visitor(const struct piece *piece, void *context);

/* In order of time. The pieces cover the window exactly. */
void path_visit(const struct path *path, struct interval window, piece_visitor *visit,
                void *context);

/* The time for which a sample stands. */
struct interval sample_time(const struct actor *thread, size_t sample);
