/* Between `tutti sim` and the simulator in the program: settings go in as variables, and each
 * process writes a file into dump/. A record there is a type and a section, which begins with its
 * struct. */
#pragma once

#include "model/simulation.h"
#include "sim/chip.h"

#define SIM_FOLDER "TUTTI_SIM_FOLDER"
#define SIM_CHIP "TUTTI_SIM_CHIP" /* its text */
#define SIM_KERNELS "TUTTI_SIM_KERNELS"
#define SIM_CORES "TUTTI_SIM_CORES"
#define SIM_NUMBERS "TUTTI_SIM_NUMBERS" /* these, with spaces between */
enum {
    SETTING_SKIP,
    SETTING_COUNT,
    SETTING_TIMEOUT,
    SETTING_CHART,
    SETTING_THREADS,
    SETTING_WARM,
    SETTING_SAMPLE_ONLY,
    SETTINGS
};

#define HAS_STATIC_RUNTIME \
    "%s has CUDA's static runtime, which the simulator cannot stand in for; rebuild it with " \
    "nvcc -cudart shared -lineinfo, or in CMake with CUDA_RUNTIME_LIBRARY Shared"
#define NEEDS_DRIVER \
    "the program needs %s, whose kernels are machine code that only a real GPU runs; " \
    "simulate your own kernels in a program without it"

enum dump_type {
    DUMP_PROCESS, /* its name */
    DUMP_NOTE, /* a name, a message, whether it is an error, and maybe a caller's file and offset */
    DUMP_CODE, /* a dumped_code, the name, and then its places and instructions, each with its texts
                */
    DUMP_CORE, /* of the next work: a dumped_core, its dumped_costs and its dumped_issues */
    DUMP_WORK, /* a dumped_work; if it was timed, an instruction_cost for each instruction */
    DUMP_CALL, /* a dumped_call and its name. It launched the work since the call before */
};

struct dumped_code {
    uint32_t places, instructions;
};

/* With its file and its function. */
struct dumped_place {
    uint32_t line, caller;
};

/* With its text. */
struct dumped_instruction {
    uint32_t place, shown_place, pipe;
};

struct dumped_core {
    uint32_t number, costs, issues;
};

struct dumped_cost {
    uint32_t instruction, scheduler;
    struct instruction_cost cost;
};

struct dumped_issue {
    uint32_t instruction, block;
    uint16_t warp, scheduler;
    float cycles; /* until its result */
    double start;
};

enum work_form { WORK_KERNEL, WORK_COPY, WORK_FILL, WORK_HOST, WORK_EMPTY };

/* Times are nanoseconds of the simulated clock. Work and code are numbered from 1. */
struct dumped_work {
    int64_t form, stream, start, end, awaited;
    int64_t from, to, bytes; /* the first two are kinds of memory */
    uint32_t code, grid[3], block[3], registers, static_shared, dynamic_shared, resident;
    bool is_timed, has_failed;
    double occupancy, cycles, instructions, timed_instructions, timed_blocks, totals[TOTAL_COUNT];
};

struct dumped_call {
    int64_t thread, start, end, result, awaited;
};
