/* A kernel's time. A small grid is timed whole. Of a large one, the first blocks of two
 * multiprocessors are, and their pace is applied to the instructions that all blocks ran. */
#pragma once

#include "sim/timing/core.h"

struct timing_options {
    const char *cores; /* a list of those to show, or NULL for all that are timed */
    size_t chart_limit; /* instructions, over all cores */
    bool is_warm; /* data that fits L2 is taken to be there */
    void (*show_core)(void *context, uint32_t core, const struct core_run *run);
    void *context;
};

struct estimate {
    double cycles;
    double instructions, timed_instructions;
    uint64_t timed_blocks;
    double totals[TOTAL_COUNT]; /* bytes of the whole chip, and cycles of its busiest core */
    struct instruction_cost *costs; /* of the whole grid, to free */
};

/* Before grid_run. */
void sample_plan(struct sample *sample, struct grid *grid, const struct timing_options *options);
void sample_free(struct sample *sample, const struct grid *grid);

/* After it. Without a sample, the time is only a guess from the count of instructions. */
struct estimate estimate_time(const struct grid *grid, const struct timing_options *options);
