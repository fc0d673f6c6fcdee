/* What a ring holds. A record is a head, a name, a body that depends on the type, and arguments,
 * each padded with zeros to whole units.
 *
 * Records carry their names with them, so none depends on a record of another thread, or on one
 * written before a fork, a drop or a pause. Only channels and Python functions are
 * declared first, on each ring. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    WIRE_UNIT = 16,
    WIRE_TEXT_LIMIT = 256 << 10,
    WIRE_CHANNEL_LIMIT = 1035, /* see probe/channel.h */
    WIRE_PYTHON_FUNCTION_LIMIT = 16384,
    WIRE_STACK_LIMIT = 65024, /* so that its record is under a quarter of a middling ring */
};

enum wire_type {
    WIRE_PAD = 1, /* the rest of the ring is unused */
    WIRE_JUMP, /* `ticks` is the next ring's offset << 32 | its size */
    WIRE_THREAD_BEGIN, /* name; wire_thread. A ring passes from thread to thread */
    WIRE_THREAD_END, /* name; wire_thread */
    WIRE_CHANNEL, /* name: the domain; wire_channel */
    WIRE_BEGIN, /* name, arguments */
    WIRE_END, /* arguments */
    WIRE_START, /* name; wire_value: a handle; arguments */
    WIRE_STOP, /* wire_value: that handle */
    WIRE_MARK, /* name, arguments */
    WIRE_COUNTER, /* name; wire_value: a double */
    WIRE_STALL, /* wire_value: the ticks when a wait for room began */
    WIRE_PROBLEM, /* name: details; wire_value: a wire_problem */
    WIRE_NAME, /* name; wire_object */
    WIRE_GATE, /* wire_gate_news */
    WIRE_RANK, /* wire_rank, as the library that communicates has it */

    WIRE_CONTEXT, /* wire_value: the handle of a new context */
    WIRE_STREAM, /* name: the device's; wire_stream */
    WIRE_MEMORY_CREATED, /* wire_value: the handle of a new buffer or image */
    WIRE_GRAPH, /* wire_value: the handle of a new graph */
    WIRE_GRAPH_NODE, /* name; wire_value: the graph */
    WIRE_REGION, /* wire_region */
    WIRE_CLOCK, /* wire_clock */
    WIRE_LAUNCH, /* name; wire_launch, arguments */
    WIRE_COMPLETE, /* wire_completion */
    WIRE_SYNC, /* wire_value: a stream, or 0; arguments: the events waited for */
    WIRE_HOST_EVENT, /* wire_value: the handle of a new event that the host will signal */
    WIRE_SIGNAL, /* wire_value: that event */
    WIRE_ALLOCATION, /* name: the call's; wire_allocation. Its stack comes just before */

    WIRE_VULKAN, /* name; wire_vulkan */
    WIRE_VULKAN_VALUES, /* wire_vulkan, and then a block of values in place of arguments */
    WIRE_PIPELINE, /* name; wire_pipeline, and then its payload in place of arguments */

    WIRE_STACK, /* wire_stack, and then the stack's bytes in place of arguments */
    WIRE_OS_CALL, /* wire_os_call. In these three, `channel` is a wire_os_function */
    WIRE_OS_RETURN, /* wire_os_call. Its stack, if it has one, comes just before */
    WIRE_OS_RELEASE, /* wire_os_call, with only the object */

    WIRE_GIL, /* `flags` is a wire_gil_state */
    WIRE_PYTHON_STACK, /* wire_python_frames from the innermost. The native stack comes next */
    WIRE_PYTHON_FUNCTION, /* name; wire_python_function; three texts: module, alias and file */
    WIRE_PYTHON_CALL, /* in these two, `channel` is the function's number */
    WIRE_PYTHON_RETURN,

    WIRE_CUDA_FACT, /* wire_cuda_fact */
    WIRE_CUDA_ACTIVITY, /* name; wire_cuda_activity, and then the record in place of arguments */

    WIRE_NCCL, /* name; wire_nccl, arguments */
    WIRE_TYPE_END,
};

enum wire_flag {
    WIRE_CLIPPED = 1, /* BEGIN: it began during a pause. PYTHON_STACK: it is cut */
    WIRE_IN_HANDLER = 2, /* THREAD_BEGIN: the thread's second ring */
    WIRE_HAS_CALL = 4, /* caused by the span that last ended on the channel */
    WIRE_IN_CALL = 8, /* caused by the channel's open span, if there is one */
};

struct wire_head {
    uint64_t ticks;
    uint16_t units; /* of the whole record */
    uint16_t name_units; /* with the name's NUL; 0 if there is no name */
    uint16_t channel; /* a stack of spans: an NVTX domain, or an API */
    uint8_t type, flags;
};

enum wire_source {
    WIRE_SOURCE_NVTX,
    WIRE_SOURCE_OPENCL,
    WIRE_SOURCE_OSRT,
    WIRE_SOURCE_BLAS,
    WIRE_SOURCE_DNN,
    WIRE_SOURCE_PYTHON, /* as a choice of the user's, the GIL and garbage collection */
    WIRE_SOURCE_CUDA,
    WIRE_SOURCE_VIDEO,
    WIRE_SOURCE_OPENACC,
    WIRE_SOURCE_VULKAN,
    WIRE_SOURCE_MPI,
    WIRE_SOURCE_NCCL,
    WIRE_SOURCE_OPENMP,
    WIRE_SOURCE_COUNT,
};

static inline const char *wire_source_name(enum wire_source source)
{
    static const char *const names[WIRE_SOURCE_COUNT] = {
        "nvtx",  "opencl",  "osrt",   "blas", "dnn",  "python", "cuda",
        "video", "openacc", "vulkan", "mpi",  "nccl", "openmp"};
    return names[source];
}

enum wire_python_feature {
    WIRE_PYTHON_STACKS = 1, /* each of the probe's stacks has Python's frames */
    WIRE_PYTHON_CALLS = 2,
    WIRE_PYTHON_SAMPLES = 4,
    WIRE_PYTORCH = 8,
    WIRE_PYTORCH_OPERATORS = 0x10,
    WIRE_PYTORCH_SHAPES = 0x20,
    WIRE_PYTORCH_COLLECTIVES = 0x40,
};

/* clang-format off */
#define WIRE_KEYS(X) \
    X(color) X(waits_for) X(category) X(category_name) X(payload) X(result) X(correlation) \
    X(bytes) X(access) X(address) X(global_x) X(global_y) X(global_z) X(block_x) X(block_y) X(block_z) \
    X(grid_x) X(grid_y) X(grid_z) X(m) X(n) X(k) X(implementation) X(src_shape) X(weights_shape) \
    X(dst_shape) X(fd) X(error) X(cpu) X(pid) X(tid) X(generation) X(collected) \
    X(registers) X(static_shared_memory) X(dynamic_shared_memory) X(local_memory) X(cluster_x) \
    X(cluster_y) X(cluster_z) X(resident_blocks) X(theoretical_occupancy) X(mangled_name) \
    X(graph_node_id) X(captured_in) X(src_kind) X(dst_kind) X(src_memory) X(src_device) \
    X(dst_device) X(faults) \
    X(file) X(line) X(function) X(variable) X(kernel) X(implicit) X(async) X(gangs) X(workers) \
    X(vector_length) X(pipe) \
    X(communicator) X(new_communicator) X(ranks) X(sequence) X(group) X(root) X(destination) \
    X(sender) X(tag) X(pending_ns) X(kind) X(polls) X(algorithm) X(protocol) X(datatype) \
    X(channels) X(communicator_rank) X(communicator_peer) X(communicator_root) X(step)
/* clang-format on */

#define WIRE_KEY_ENUM(name) WIRE_KEY_##name,
enum wire_key { WIRE_KEYS(WIRE_KEY_ENUM) WIRE_KEY_COUNT };

/* Two keys are not stored as they come: `kind` overrides the channel's, with one of these, and
 * `pending_ns` has the ticks when the wait began. */
enum wire_kind { WIRE_AS_CHANNEL, WIRE_COLLECTIVE, WIRE_MESSAGE, WIRE_KIND_COUNT };

enum wire_arg_type { WIRE_INT, WIRE_UINT, WIRE_REAL, WIRE_TEXT };

struct wire_arg {
    uint16_t key, type;
    uint32_t text_units; /* that follow */
    uint64_t value;
};

struct wire_value {
    uint64_t value, unused;
};

struct wire_channel {
    uint64_t source;
    uint64_t is_lower; /* of a source with two APIs, it is the driver's */
};

struct wire_rank {
    int64_t rank;
    int64_t world_size; /* 0 if it is not known */
};

#define WIRE_NO_RANK ((struct wire_rank){-1, 0})

struct wire_thread {
    uint64_t tid, handle; /* its pthread_t */
};

enum wire_stack_use {
    WIRE_STACK_OF_OS_CALL,
    WIRE_STACK_OF_DEVICE_CALL,
    WIRE_STACK_OF_LIBRARY_CALL,
    WIRE_STACK_OF_ALLOCATION,
    WIRE_STACK_OF_SAMPLE, /* its `pc` was interrupted; the others' is a return address */
    WIRE_STACK_USE_COUNT,
};

struct wire_stack {
    uint64_t pc, sp, fp;
    uint64_t other; /* of a sample: rbx, or the link register */
    uint64_t weight; /* of a sample, in nanoseconds */
    uint32_t use;
    uint32_t unloads; /* how often the process has called dlclose */
};

struct wire_os_call {
    uint64_t object; /* its first argument */
    uint64_t frame; /* where the hook saved a frame pointer and a return address */
    int64_t outcome; /* a negative errno, or the result; for a barrier, 1 in the last to come */
    uint64_t pipe; /* the inode of one that it read or wrote, if it took long enough to matter */
};

enum wire_gil_state {
    WIRE_GIL_FREE,
    WIRE_GIL_PASSED, /* released while another thread waits */
    WIRE_GIL_HOLDING,
    WIRE_GIL_WAITING,
    WIRE_GIL_HANDING_OVER,
    WIRE_GIL_STATE_COUNT,
};

struct wire_python_function {
    uint64_t number, first_line;
};

/* The function's name and its file follow, each with a NUL, unless `text_size` is 0. */
struct wire_python_frame {
    uint64_t anchor, is_entry; /* as in python_frames.h */
    uint32_t unused, text_size, first_line, line;
};

enum wire_problem {
    WIRE_UNBALANCED_POP,
    WIRE_UNBALANCED_END,
    WIRE_NULL_NAME,
    WIRE_NAME_TRUNCATED,
    WIRE_TOO_MANY_DOMAINS,
    WIRE_STRUCTURED_PAYLOAD,
    WIRE_UNTRACED_FUNCTION,
    WIRE_LAYERLESS_LOADER,
    WIRE_NO_TIMER,
    WIRE_SANDBOXED,
    WIRE_PYTHON_NOTE,
    WIRE_CUDA_UNTRACED,
    WIRE_CUDA_LIMITED,
    WIRE_CUPTI_STOPPED,
    WIRE_TOO_MANY_COPIES,
    WIRE_UNKNOWN_MPI,
    WIRE_TOO_MANY_TAGS,
    WIRE_OPENMP_UNTRACED,
    WIRE_PROBLEM_COUNT,
};

enum wire_object_kind {
    WIRE_OBJECT_OTHER,
    WIRE_OBJECT_THREAD,
    WIRE_OBJECT_DEVICE,
    WIRE_OBJECT_CONTEXT,
    WIRE_OBJECT_STREAM,
    WIRE_OBJECT_MEMORY,
    WIRE_OBJECT_EVENT,
    WIRE_OBJECT_PROGRAM,
    WIRE_OBJECT_SAMPLER,
    WIRE_OBJECT_KIND_COUNT,
};

struct wire_object {
    uint64_t handle, kind;
};

struct wire_stream {
    uint64_t stream, context, device, in_order;
};

enum wire_memory {
    WIRE_MEMORY_DEVICE, /* the place is a handle */
    WIRE_MEMORY_ADDRESS, /* in a known region, or else pageable */
    WIRE_MEMORY_PAGEABLE,
    WIRE_MEMORY_PINNED,
    WIRE_MEMORY_MANAGED,
};

/* Memory that the host can address begins to exist, or with size 0 ceases to. */
struct wire_region {
    uint64_t address, size, memory, unused;
};

enum wire_memory_change { WIRE_ALLOCATED, WIRE_RELEASED, WIRE_REFUSED };

/* A release has only its handle. */
struct wire_allocation {
    uint64_t handle, size, change, memory;
};

/* The device's clock showed `device_ns` between `ticks_before` and the record's ticks. */
struct wire_clock {
    uint64_t stream, device_ns, ticks_before, unused;
};

enum wire_work {
    WIRE_WORK_OTHER,
    WIRE_WORK_KERNEL,
    WIRE_WORK_COPY,
    WIRE_WORK_FILL,
    WIRE_WORK_GRAPH
};

enum wire_launch_flag {
    WIRE_AFTER_ALL = 1,
    WIRE_BARRIER = 2,
    WIRE_BLOCKING = 4, /* the call returned only once the work had ended */
    WIRE_REGION_SIZED = 8, /* its size is that of the region at `from` */
};

struct wire_launch {
    uint64_t correlation;
    uint64_t opening; /* the correlation of a marker whose end is this work's start, or 0 */
    uint64_t stream, event;
    uint64_t from, to; /* of a kernel or graph: `from` is its handle */
    uint32_t work, flags, from_memory, to_memory;
};

/* May come twice. Times are the device's, and all 0 if it gave none. */
struct wire_completion {
    uint64_t correlation, queued, start, end;
    int64_t status, unused;
};

_Static_assert(sizeof(struct wire_head) == WIRE_UNIT, "shared layout");
_Static_assert(offsetof(struct wire_head, type) == 14, "shared layout");
_Static_assert(sizeof(struct wire_arg) == WIRE_UNIT, "shared layout");
_Static_assert(sizeof(struct wire_value) == WIRE_UNIT, "shared layout");
_Static_assert(sizeof(struct wire_rank) == WIRE_UNIT, "shared layout");
_Static_assert(sizeof(struct wire_thread) == WIRE_UNIT, "shared layout");
_Static_assert(sizeof(struct wire_stack) == 48, "shared layout");
_Static_assert(sizeof(struct wire_os_call) == 32, "shared layout");
_Static_assert(sizeof(struct wire_allocation) == 32, "shared layout");
_Static_assert(sizeof(struct wire_python_frame) == 32, "shared layout");
_Static_assert(sizeof(struct wire_object) == WIRE_UNIT, "shared layout");
_Static_assert(sizeof(struct wire_stream) == 32, "shared layout");
_Static_assert(sizeof(struct wire_region) == 32, "shared layout");
_Static_assert(sizeof(struct wire_clock) == 32, "shared layout");
_Static_assert(sizeof(struct wire_launch) == 64, "shared layout");
_Static_assert(sizeof(struct wire_completion) == 48, "shared layout");

/* NVIDIA's libraries tell of their calls through NVTX. */
static inline enum wire_source wire_source_of_domain(const char *domain)
{
    if (strcmp(domain, "cuBLAS") == 0 || strcmp(domain, "cuBLASLt") == 0)
        return WIRE_SOURCE_BLAS;
    return strcmp(domain, "cuDNN") == 0 ? WIRE_SOURCE_DNN : WIRE_SOURCE_NVTX;
}

static inline size_t wire_text_units(size_t length)
{
    return length / WIRE_UNIT + 1;
}

static inline size_t wire_python_frame_size(const struct wire_python_frame *frame)
{
    return sizeof *frame + ((size_t)frame->text_size + WIRE_UNIT - 1) / WIRE_UNIT * WIRE_UNIT;
}
