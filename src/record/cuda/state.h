/* What the recorder knows of one process's use of CUDA. */
#pragma once

#include "base/heap.h"
#include "model/device.h"
#include "model/occupancy.h"
#include "record/process.h"
#include "symbols/demangle.h"
#include "wire/cuda.h"

struct cuda_device {
    struct device *device;
    struct multiprocessor multiprocessor; /* zeros until its record has come */
    struct stream *unified; /* NULL until it is needed */
    uint32_t sample_track; /* 0 likewise */
    bool is_named_by_user;
};

struct cuda_context {
    uint32_t id;
    struct context *context; /* NULL until it has work */
    char *name; /* the program's, or NULL */
    struct cuda_stream *legacy; /* NULL until it is known */
    VEC(struct cuda_stream *) busy; /* its streams whose last work no wait for all has followed */
};

struct causes {
    struct event_ref *items;
    size_t count, capacity;
};

struct cuda_stream {
    uint32_t id;
    struct cuda_context *context;
    struct stream *stream; /* NULL until it has work */
    bool is_non_blocking;

    /* As of the calls that have been settled. */
    struct event_ref last;
    struct causes awaited; /* by its next work */
    uint64_t last_synchronized, legacy_followed, followed_by_legacy; /* ids of work */
    bool is_busy;
};

struct child_kernel {
    int64_t grid, parent_grid;
    struct event_ref work;
};

enum cuda_order {
    ORDER_NONE,
    ORDER_HOST_WAITS_EVENT = CUPTI_ABI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE,
    ORDER_STREAM_WAITS_EVENT = CUPTI_ABI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT,
    ORDER_HOST_WAITS_STREAM = CUPTI_ABI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
    ORDER_HOST_WAITS_CONTEXT = CUPTI_ABI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE,
    ORDER_RECORD_EVENT,
    ORDER_HOST_WAITS_OWN_WORK,
};

/* What few calls need. */
struct cuda_call_extras {
    VEC(struct cuda_stream *) streams; /* further ones that a graph ran on */
    VEC(struct child_kernel) children;
};

/* A call that will have records, and what those have said so far. */
struct cuda_call {
    struct cuda_call *next;
    struct event_ref span; /* with id 0 if it is not traced */
    int64_t heard_at; /* when its last record came, or else when it began */
    uint32_t correlation;
    uint8_t role, order;
    bool has_records, has_returned, needs_no_records, is_graph, is_settled, is_lost, is_after_end;
    union {
        struct {
            struct cuda_stream *stream;
            struct event_ref first, last; /* of its work: to start, and to end */
            uint32_t event;
        };
        struct {
            const char *name;
            uint32_t stack;
        } allocation;
    };
    struct cuda_call_extras *extras; /* may be NULL */
};

struct call_queue {
    struct cuda_call *first, *last;
    size_t count;
};

/* A node of a graph that was captured within ranges. */
struct cuda_node {
    struct event_ref range; /* the innermost */
    uint32_t ranges; /* a string with the names of all */
};

struct kernel_name {
    char *readable;
    uint32_t mangled; /* a string; 0 if the name is its own */
    struct work_memo memo;
};

struct pc_samples {
    struct map sums; /* those yet to be stored, by track and stack */
    int64_t first_heard, stored_at;
    uint64_t without_lines;
    bool has_any, has_failed;
};

struct cuda {
    struct process *process;
    struct model *model;
    int64_t clock_offset; /* from CUPTI's times to the report's */
    bool has_ended, was_cut_short; /* with all its records flushed, or without */
    bool times_events; /* and that has yet to be told */
    bool has_dropped, has_refused_rival, has_lost_records_to_rival;

    struct map devices, contexts, streams, nodes, events; /* by id */
    struct map stream_ids, context_ids; /* by handle; each is the id plus 1 */
    struct map stream_names, graphs; /* by a stream's id, and by an executable's */
    struct interner mangled_names;
    VEC(struct kernel_name) kernel_names; /* by the same numbers */
    struct demangler demangler;

    struct cuda_call **recent_calls; /* by the low bits of their correlation, which counts up */
    struct map displaced_calls; /* from there, by correlation */
    struct call_queue unsettled, settled, overdue, spare;

    struct heap memory_changes;
    struct interner call_names;
    struct map pool_sizes; /* by address */
    int64_t last_change, reserved;
    uint32_t pool_track, fault_track;

    struct pc_samples pc_samples;
};

static inline int64_t cuda_time(const struct cuda *cuda, uint64_t cupti_time)
{
    return wrapping_add((int64_t)cupti_time, cuda->clock_offset);
}

#define CUDA_DIAGNOSTIC(cuda, severity, name, ...) \
    (cuda)->model, DIAGNOSTIC(severity, "cuda", name, .track = (cuda)->process->track, __VA_ARGS__)
