/* Replays the traces of some blocks on one multiprocessor. Each of its schedulers issues in order,
 * an instruction a cycle, from the warp whose operands and pipe are ready first. */
#pragma once

#include "sim/dump.h"
#include "sim/timing/hierarchy.h"

struct core_run {
    VEC(const struct traced_block *) blocks;
    size_t chart_limit;

    double cycles, instructions;
    double totals[TOTAL_COUNT];
    struct instruction_cost
        *costs; /* the caller's, zeroed: for each instruction and then scheduler */
    VEC(struct dumped_issue) chart;
};

void core_replay(struct core_run *run, const struct grid *grid, struct company company);

/* TRACE_START and TRACE_STOP in tutti.h. */
enum { EVENT_CHART_START = 14, EVENT_CHART_STOP = 15 };
