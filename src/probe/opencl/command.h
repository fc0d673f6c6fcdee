/* Calls that put a command into a queue. */
#pragma once

#include "probe/opencl/layer.h"

struct command {
    cl_command_queue queue;
    struct wire_launch launch;
    const char *name; /* NULL for the standard one of its kind */
    char kernel_name[1024];
    struct probe_arg args[11];
    size_t arg_count;
    uint64_t unmapped; /* the address of a region that ends with this command */
};

/* For functions that end in a wait list and an event, before the status if they have one. */
void run_command(struct call *call);
/* The same, on a given queue and after an optional marker, whose end counts as the start. */
void run_command_on(struct call *call, cl_command_queue queue, bool opens_with_marker);

/* OpenCL 1.1's forms of markers and barriers. */
void run_old_marker(struct call *call);
void run_old_barrier(struct call *call);
void run_old_wait(struct call *call);

void write_region(word address, size_t size, enum wire_memory memory);
void read_kernel_name(cl_kernel kernel, char *name, size_t capacity);

/* Each says what a command is, from the arguments of a call that succeeded. */
/* clang-format off */
#define DESCRIBERS(X) \
    X(kernel) X(task) X(native_kernel) X(read_buffer) X(write_buffer) X(copy_buffer) \
    X(read_rectangle) X(write_rectangle) X(copy_rectangle) X(read_image) X(write_image) \
    X(copy_image) X(copy_image_to_buffer) X(copy_buffer_to_image) X(fill_buffer) X(fill_image) \
    X(map_buffer) X(map_image) X(unmap) X(migrate) X(svm_copy) X(svm_fill) X(svm_map) \
    X(svm_unmap) X(marker) X(barrier) X(graph) X(other)
/* clang-format on */

#define DECLARE_DESCRIBER(what) \
    void describe_##what(const struct call *call, struct command *command);
DESCRIBERS(DECLARE_DESCRIBER)
