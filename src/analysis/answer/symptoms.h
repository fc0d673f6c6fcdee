/* Sorts the critical path's time by what is wrong with it, and by what it was spent on. */
#pragma once

#include "analysis/path/ledger.h"

/* Time goes to the first that fits it, but preemption is counted beside the others. */
enum symptom {
    SYMPTOM_INPUT,
    SYMPTOM_GIL,
    SYMPTOM_LOCK,
    SYMPTOM_ALLOCATION,
    SYMPTOM_PAGEABLE_COPY,
    SYMPTOM_COPY,
    SYMPTOM_COMMUNICATION,
    SYMPTOM_SYNC,
    SYMPTOM_LAUNCH,
    SYMPTOM_SERIAL,
    SYMPTOM_OCCUPANCY,
    SYMPTOM_IO,
    SYMPTOM_SLEEP,
    SYMPTOM_HOST,
    SYMPTOM_PREEMPTION,
    SYMPTOM_COUNT,
};

enum bound {
    BOUND_HOST,
    BOUND_DEVICE,
    BOUND_TRANSFERS,
    BOUND_COMMUNICATION,
    BOUND_IO,
    BOUND_LOCKS,
    BOUND_PRESENTATION,
    BOUND_COUNT,
};

struct symptoms {
    struct ledger all;
    int64_t bounds[BOUND_COUNT];
    int64_t inferred;
    struct ledger of[SYMPTOM_COUNT];
    /* What each came about through: the waiting calls, the input's ranges, or the tiny kernels. */
    struct ledger through[SYMPTOM_COUNT];
};

void symptoms_find(struct symptoms *symptoms, const struct path *path, struct interval scope);
void symptoms_free(struct symptoms *symptoms);
