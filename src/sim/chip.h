/* A machine to simulate, from a file of `key = value` lines. The built-in ones are in chips/. */
#pragma once

#include "base/error.h"
#include "base/view.h"

/* A scheduler's execution units. The last is shared by the whole multiprocessor. */
enum unit {
    UNIT_CONTROL,
    UNIT_INTEGER,
    UNIT_MULTIPLY,
    UNIT_FP32,
    UNIT_FP64,
    UNIT_SPECIAL,
    UNIT_TENSOR,
    UNIT_MEMORY,
    UNIT_COUNT
};
enum pipe { PIPE_SCALAR, PIPE_VECTOR, PIPE_SPECIAL, PIPE_TENSOR, PIPE_LOAD_STORE, PIPE_COUNT };

/* clang-format off */
/* Kinds of instruction, with their unit, and whether each is a sequence that takes many issues. */
#define CHIP_COSTS(X) \
    X(control, CONTROL, false) X(branch, CONTROL, false) \
    X(integer_add, INTEGER, false) X(integer_logic, INTEGER, false) \
    X(integer_multiply, MULTIPLY, false) X(integer_divide, INTEGER, true) \
    X(fp32, FP32, false) X(half, FP32, false) X(convert, FP32, false) X(fp32_divide, FP32, true) \
    X(fp64, FP64, false) X(fp64_convert, FP64, false) X(fp64_divide, FP64, false) \
    X(special, SPECIAL, false) X(tensor, TENSOR, false) \
    X(shuffle, MEMORY, false) X(memory, MEMORY, false)

/* Each with its least and its greatest value. */
#define CHIP_NUMBERS(X) \
    X(architecture, 70, 999) X(multiprocessors, 1, 1024) X(clock_mhz, 1, 1e5) \
    X(warps, 32, 64) X(blocks, 1, 64) X(registers, 16384, 1 << 20) \
    X(l1_kib, 64, 16384) X(shared_kib, 49, 8192) X(l2_kib, 64, 1 << 21) X(memory_gib, 1, 1024) \
    X(shared_latency, 1, 1e4) X(l1_latency, 1, 1e4) X(l2_latency, 1, 1e4) X(dram_latency, 1, 1e4) \
    X(l2_read_bytes, 1, 1e4) X(l2_write_bytes, 1, 1e4) X(l2_gb_per_s, 1, 1e7) \
    X(dram_gb_per_s, 1, 1e7) X(dram_efficiency, 0.01, 1) X(host_gb_per_s, 0.1, 1e5) \
    X(tensor_half_fma, 1, 1e6) X(tensor_double_fma, 0.1, 1e6) \
    X(atomic_cycles, 0.01, 1e3) X(atomics_per_cycle, 1, 1e5) \
    X(barrier_latency, 0, 1e4) X(block_interval, 0, 1e5) X(launch_us, 0, 1e4)
/* clang-format on */

enum cost {
#define X(name, ...) COST_##name,
    CHIP_COSTS(X)
#undef X
        COST_COUNT
};

enum { SCHEDULERS = 4 };

struct chip {
    char name[64];
#define X(name, ...) double name;
    CHIP_NUMBERS(X)
#undef X
    struct chip_cost {
        double latency, lanes; /* the second for each cycle and multiprocessor */
    } costs[COST_COUNT];
};

extern const struct cost_facts {
    const char *name;
    enum unit unit;
    bool is_sequence;
} cost_facts[COST_COUNT];
extern const char *const pipe_names[PIPE_COUNT];
extern const char *const chip_names[]; /* ends in a NULL */

/* NULL unless it is built in. */
const char *chip_text(const char *name);
/* A line `base = NAME` takes a built-in one's values. The error has the line. */
bool chip_parse(struct chip *chip, const char *text, struct error *error);
enum pipe pipe_of(enum cost cost);
