/* Runs a kernel's blocks, for their results. It counts what ran, and traces the blocks that are to
 * be timed. Blocks share the host's threads unless their order could matter, so all of it repeats.
 */
#pragma once

#include <pthread.h>

#include "sim/code/program.h"
#include "sim/engine/memory.h"
#include "sim/engine/trace.h"

/* CUDA's own numbers for these errors. */
enum fault {
    FAULT_NONE,
    FAULT_ADDRESS = 700,
    FAULT_TIMEOUT = 702,
    FAULT_ASSERTION = 710,
    FAULT_UNSUPPORTED = 715,
    FAULT_MISALIGNED = 716,
    FAULT_OTHER = 719,
};

struct dimensions {
    uint32_t sides[3];
};

struct segment_count {
    uint64_t warps, lanes;
};

struct grid {
    const struct program *program;
    struct device_memory *memory;
    struct dimensions blocks, threads;
    uint32_t dynamic_shared;
    const char *parameters;
    uint64_t workspace; /* of a cooperative launch */
    uint32_t resident; /* blocks on a multiprocessor */
    uint32_t workers;
    int64_t deadline; /* on CLOCK_MONOTONIC; 0 for none */
    uint64_t blocks_to_run;
    bool runs_only_sample; /* and the rest of the first wave */
    struct sample *sample; /* NULL if it is not timed */

    struct segment_count *counts; /* the caller frees these two */
    uint64_t *block_instructions; /* NULL without a sample */
    enum fault fault;
    struct error cause; /* with its place, block and thread */
    _Atomic uint32_t split_barrier; /* an instruction plus 1, if threads met at different ones */

    _Atomic uint64_t next_block, failed_block;
    pthread_mutex_t lock;
};

void grid_run(struct grid *grid);

static inline uint64_t volume_of(struct dimensions dimensions)
{
    return (uint64_t)dimensions.sides[0] * dimensions.sides[1] * dimensions.sides[2];
}

static inline uint32_t grid_warps_per_block(const struct grid *grid)
{
    return (uint32_t)(volume_of(grid->threads) + LANES - 1) / LANES;
}

static inline uint32_t grid_shared_bytes(const struct grid *grid)
{
    return grid->program->shared_bytes + grid->dynamic_shared;
}

static inline uint32_t grid_active_cores(const struct grid *grid)
{
    uint32_t cores =
        (uint32_t)MIN(volume_of(grid->blocks), (uint64_t)grid->program->chip->multiprocessors);
    return cores ? cores : 1;
}

/* How many blocks the chip holds at once. */
static inline uint64_t grid_wave(const struct grid *grid)
{
    uint64_t blocks = (uint64_t)grid->resident * grid_active_cores(grid);
    return blocks ? blocks : 1;
}
