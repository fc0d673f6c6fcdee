/* What the processes of a simulated run left in dump/. Text and views point into those files. */
#pragma once

#include "base/vec.h"
#include "sim/dump.h"

enum { INSTRUCTION_BYTES = 16 }; /* PTX has no addresses, so it gets those of machine code */

struct run_place {
    struct dumped_place at;
    const char *file, *function; /* each may be NULL */
};

struct run_instruction {
    struct dumped_instruction at;
    char *text; /* with single spaces; empty for the return that a function's end implies */
};

struct run_code {
    char *name;
    VEC(struct run_place) places;
    VEC(struct run_instruction) instructions;
};

struct run_core {
    uint32_t number;
    struct view costs, issues;
};

struct run_work {
    struct dumped_work is;
    struct view costs;
    VEC(struct run_core) cores;
};

struct run_call {
    struct dumped_call is;
    const char *name;
    size_t works; /* how many the process had launched by its end */
};

struct run_note {
    const char *name;
    char *message;
    bool is_error;
};

struct run_process {
    int64_t pid;
    const char *name;
    struct view file;
    VEC(struct run_code) codes;
    VEC(struct run_work) works;
    VEC(struct run_call) calls;
    VEC(struct run_note) notes;
};

struct run {
    struct chip chip;
    const char *command;
    int64_t origin; /* in ns of Unix time */
    VEC(struct run_process) processes;
};

/* A file that is cut short or damaged gives what came before, and a note. */
void run_read(struct run *run, const char *folder);
void run_free(struct run *run);

/* A scheduler is a vector core, and its tensor pipe a cube core. */
enum { CORE_PARTS = 2 * SCHEDULERS };

struct part_name {
    char text[32];
};

struct part_name part_name(uint32_t core, uint32_t part);

static inline uint32_t part_of(const struct run_instruction *instruction, uint32_t scheduler)
{
    return scheduler % SCHEDULERS + (instruction->at.pipe == PIPE_TENSOR ? SCHEDULERS : 0);
}

static inline const struct run_code *code_of(const struct run_process *process,
                                             const struct run_work *work)
{
    return &process->codes.items[work->is.code - 1];
}

/* Both take the next of a core's records, and give its instruction; NULL at the end. */
const struct run_instruction *next_cost(struct view *costs, const struct run_code *code,
                                        struct dumped_cost *cost);
const struct run_instruction *next_issue(struct view *issues, const struct run_code *code,
                                         struct dumped_issue *issue);

/* When that cycle of a kernel was, in nanoseconds. */
static inline double cycle_time(const struct run *run, const struct run_work *work, double cycle)
{
    return (double)work->is.start + run->chip.launch_us * 1000 + cycle * 1000 / run->chip.clock_mhz;
}

/* Such as "ld.global.f32". */
struct view instruction_mnemonic(const struct run_instruction *instruction);
