/* How a report holds a simulated kernel's profile.
 *
 * A folded row of kind SIMULATED_CODE_ROW is named after the kernel. Its instants are of kind
 * `resource`, and add up all its timed launches: one named "kernel", one "instruction" for each,
 * with its stack, and one "source" for each file. */
#pragma once

#define SIMULATED_CODE_ROW "kernel_code"
#define SIMULATED_CORES_ROW "simulated_cores"
#define SIMULATED_CORE_ROW "simulated_core"
#define META_SIMULATED_CHIP "simulated_chip"

/* clang-format off */
/* What a warp's cycles went to: an argument's key, and a title. */
#define STALLS(X) \
    X(issuing, "issuing") X(global_memory, "global memory") X(shared_memory, "shared memory") \
    X(memory_queue, "load/store queue") X(dependency, "dependency") X(pipe_busy, "pipe busy") \
    X(barrier, "barrier") X(branch, "branch") X(not_selected, "not selected")

/* Of an instruction, besides those. Turns are those of the shared memory's banks. */
#define INSTRUCTION_COUNTS(X) X(executed) X(lanes) X(sectors) X(ideal_sectors) X(turns) X(ideal_turns)

/* Of a kernel: bytes, and then the cycles for which each of these was busy. */
#define TRAFFIC(X) \
    X(shared_bytes) X(l1_bytes) X(l1_read_bytes) X(l1_hit_bytes) X(l2_bytes) X(l2_hit_bytes) \
    X(dram_read_bytes) X(dram_write_bytes)
#define RESOURCES(X) \
    X(issue_cycles, "issue slots") X(scalar_cycles, "the scalar pipe") X(vector_cycles, "the vector pipe") \
    X(special_cycles, "the special pipe") X(tensor_cycles, "the tensor pipe") \
    X(load_store_cycles, "the load/store pipe") X(l2_cycles, "L2") X(dram_cycles, "DRAM")

/* Of a kernel, before those. Occupancy is the launches' mean, and the peak is in bytes a second. */
#define KERNEL_FIGURES(X) \
    X(launches) X(sampled_launches) X(time) X(cycles) X(instructions) X(blocks) X(timed_blocks) \
    X(occupancy) X(dram_peak)

enum kernel_figure {
#define X(name) FIGURE_##name,
    KERNEL_FIGURES(X)
#undef X
    FIGURE_COUNT
};

enum stall {
#define X(name, title) STALL_##name,
    STALLS(X)
#undef X
    STALL_COUNT
};

enum instruction_count {
#define X(name) COUNT_##name,
    INSTRUCTION_COUNTS(X)
#undef X
    INSTRUCTION_COUNT_COUNT
};

enum total {
#define X(name, ...) TOTAL_##name,
    TRAFFIC(X) RESOURCES(X)
#undef X
    TOTAL_COUNT
};
/* clang-format on */

#define KEY_AND_COMMA(name, ...) #name,
#define TITLE_AND_COMMA(name, title) title,

struct instruction_cost {
    double counts[INSTRUCTION_COUNT_COUNT], cycles[STALL_COUNT]; /* the second over all warps */
};

static inline double instruction_cycles(const struct instruction_cost *cost)
{
    double sum = 0;
    for (int stall = 0; stall < STALL_COUNT; stall++)
        sum += cost->cycles[stall];
    return sum;
}

static inline void instruction_cost_add(struct instruction_cost *sum,
                                        const struct instruction_cost *part, double factor)
{
    for (int i = 0; i < INSTRUCTION_COUNT_COUNT; i++)
        sum->counts[i] += factor * part->counts[i];
    for (int i = 0; i < STALL_COUNT; i++)
        sum->cycles[i] += factor * part->cycles[i];
}
