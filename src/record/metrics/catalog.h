/* The metrics that have the same name on every GPU, their sets, and NVIDIA's architectures. */
#pragma once

#include "record/metrics/request.h"

enum metric_id {
    METRIC_SM_ACTIVE,
    METRIC_SM_OCCUPANCY,
    METRIC_SM_ISSUE,
    METRIC_TENSOR_ACTIVE,
    METRIC_SM_CLOCK,
    METRIC_L1_THROUGHPUT,
    METRIC_L2_THROUGHPUT,
    METRIC_L1_HIT_RATE,
    METRIC_L2_HIT_RATE,
    METRIC_DRAM_READ,
    METRIC_DRAM_WRITE,
    METRIC_DRAM_BANDWIDTH,
    METRIC_PCIE_IN,
    METRIC_PCIE_OUT,
    METRIC_NVLINK_IN,
    METRIC_NVLINK_OUT,
    METRIC_UTILIZATION,
    METRIC_MEMORY_UTILIZATION,
    METRIC_MEMORY_USED,
    METRIC_POWER,
    METRIC_TEMPERATURE,
    METRIC_GPU_CLOCK,
    METRIC_MEMORY_CLOCK,
    METRIC_BUSY,
    METRIC_QUEUE_DEPTH,
    METRIC_COPY_TO_DEVICE,
    METRIC_COPY_TO_HOST,
    METRIC_COPY_ON_DEVICE,
    METRIC_COUNT,
    METRIC_NATIVE = METRIC_COUNT, /* known only by its vendor's name */
};

struct metric_kind {
    const char *name, *title, *category, *unit;
    unsigned sets; /* a bit for each metric_set */
    const char *help;
};

struct set_kind {
    const char *name, *help;
};

struct architecture {
    const char *name;
    const char *prefix; /* of its chips' names */
    const char *example;
};

extern const struct metric_kind metric_kinds[METRIC_COUNT];
extern const struct set_kind set_kinds[SET_COUNT];
extern const struct architecture architectures[]; /* up to one with no name */

/* By the chip's own counters, as against its sensors or the trace. */
static inline bool metric_is_counted(enum metric_id id)
{
    return id < METRIC_UTILIZATION || id == METRIC_NATIVE;
}

enum metric_id metric_named(const char *name);
/* The name of ours that is nearest in spelling or in meaning, or NULL. */
const char *metric_suggest(const char *name);
bool metric_is_ppus(const char *name);

/* By name, by number, or as in "Throughput Metrics". SET_COUNT if there is none. */
enum metric_set metric_set_named(const char *name);

/* The table's own spelling for an architecture, or the text itself for a chip. Else NULL. */
const char *architecture_named(const char *name);
bool architecture_includes(const char *architecture, const char *chip);
/* In capitals. To free. */
char *architecture_chip(const char *architecture);
const char *architecture_of(const char *chip);
