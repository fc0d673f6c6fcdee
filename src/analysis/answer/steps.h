/* The iteration that a run repeats. A step lasts until the next begins. */
#pragma once

#include "analysis/path/path.h"

enum { MOST_STEP_KINDS = 8 };

struct step {
    struct interval time;
    const struct node *node; /* that begins it */
    uint8_t kind;
    bool is_warm_up, is_slow;
};

/* The figures are of those after the warm-up. */
struct step_kind {
    char *name;
    size_t count, warm_up_count, slow_count;
    double median, mean, deviation, shortest, longest;
};

struct steps {
    const char *origin; /* "ranges", "frames" or "kernels"; NULL if there are none */
    const struct actor *actor;
    bool are_guessed; /* from something that comes back, and is only a part of each */
    VEC(struct step) all;
    VEC(struct step_kind) kinds;
    struct interval steady;
    size_t steady_count;
    bool stand_for_run; /* so that a verdict can rest on them */
};

struct steps steps_find(const struct path *path);
void steps_free(struct steps *steps);

/* What a slow step has more of, on the critical path, than the others of its kind. */
struct slow_step {
    const struct step *step;
    uint32_t name;
    int64_t excess;
};

/* The slowest first. Gives how many it filled in. */
size_t steps_explain(const struct steps *steps, const struct path *path, struct slow_step *slowest,
                     size_t limit);

/* For steps_find. */
void steps_mark(struct steps *steps, const struct path *path);
void steps_tell_kinds(struct steps *steps, const struct graph *graph);
