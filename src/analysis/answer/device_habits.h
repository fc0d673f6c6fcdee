/* What the work beside the critical path says about the work on it. */
#pragma once

#include "analysis/path/ledger.h"

enum kernel_shape { KERNEL_UNSEEN, KERNEL_FULL, KERNEL_THIN, KERNEL_NARROW };

struct device_habits {
    const struct graph *graph;
    struct interval active; /* from the first work to the last */
    struct intervals busy; /* any device */
    struct intervals tiny_runs; /* of brief work, which leave their stream mostly idle */
    struct ledger tiny_work;
    struct map computing; /* by device, once asked for */
    VEC(uint8_t) shapes; /* by name */
};

struct device_habits device_habits_find(const struct graph *graph, struct interval scope);
void device_habits_free(struct device_habits *habits);

/* The part of that time in which the stream's device computed nothing. */
int64_t device_habits_exposed(struct device_habits *habits, const struct actor *stream,
                              struct interval time);
/* Thin: few warps fit on a multiprocessor. Narrow: its blocks leave most multiprocessors idle.
 * A kernel is taken to be always like the first that was asked about. */
enum kernel_shape device_habits_shape(struct device_habits *habits, const struct node *kernel);
