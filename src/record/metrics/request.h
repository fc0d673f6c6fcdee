/* What the user asked for of the GPUs' metrics and clocks. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

/* The numbers are those of --metric-set-id. */
enum metric_set { SET_SUMMARY, SET_THROUGHPUT, SET_MEMORY, SET_NONE, SET_COUNT };

enum gpu_clocks { CLOCKS_UNALTERED, CLOCKS_BASE, CLOCKS_BOOST };

struct set_choice {
    char *architecture; /* or chip */
    enum metric_set set;
    bool may_rerun;
};

struct metrics_request {
    bool is_wanted;
    VEC(int64_t) devices; /* empty for all */
    struct set_choice usual;
    VEC(struct set_choice) choices; /* the last that fits a GPU takes the place of the usual */
    VEC(const char *) listed;
    int64_t period;
    enum gpu_clocks clocks;
    const char *program; /* beside which a CUPTI may lie; may be NULL */
};
