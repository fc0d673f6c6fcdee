/* From copies of stacks to the report's stacks and samples. */
#pragma once

#include "record/python/frames.h"
#include "symbols/address_space.h"
#include "wire/records.h"

struct image;
struct recording;
struct task;

struct stacks {
    struct modules modules;
    struct python_places python;
    struct walk walk;
    struct map known; /* by a caller's stack and a site */
    const struct site *kernel, *truncated, *unknown;
    int64_t origin; /* by CLOCK_REALTIME */
    uint32_t sample_label;
    int64_t samples, sampled_weight;
};

void stacks_init(struct recording *recording);
/* Says at which rate the samples came, and frees all. */
void stacks_finish(struct recording *recording);

bool stacks_come_from_probes(const struct recording *recording);
int64_t stacks_wall_time(const struct recording *recording, int64_t ts);

/* Before a probe's stack, which says how many libraries its process had unloaded by that time. */
void stacks_note_unloads(struct image *image, uint32_t unloads, int64_t ts);

/* For a process without perf, which waits for this before it unloads a library or exits. */
void stacks_read_mappings(struct image *image, uint32_t unloads);

/* Each of these three fills `stacks.walk`. */
void stacks_walk_sample(struct image *image, struct registers *registers,
                        const struct stack_copy *copy);
/* Addresses from the leaf, as the kernel finds them by frame pointers. */
void stacks_walk_addresses(struct image *image, const uint64_t *addresses, size_t count,
                           bool is_cut);
/* It `is_recent` if no library has been unloaded since, so that the process's mappings still hold.
 */
void stacks_walk_probe(struct image *image, int64_t ts, const struct wire_stack *stack,
                       struct view bytes, bool is_recent);

/* Puts Python's frames of the same moment into that walk, unless they are NULL. */
void stacks_mix(struct recording *recording, const struct python_stack *python);

/* The stack of that walk, cut to the depth that the options give for its use. */
uint32_t stacks_add(struct recording *recording, enum wire_stack_use use);
/* A stack of one frame, for a return address. */
uint32_t stacks_add_place(struct image *image, int64_t ts, uint64_t address);
uint32_t stacks_add_python(struct recording *recording, const struct python_stack *python);
void stacks_add_sample(struct task *task, int64_t ts, int64_t weight, bool is_in_kernel);
