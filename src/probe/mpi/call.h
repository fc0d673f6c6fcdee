/* One call of an MPI function, on its way to the library. */
#pragma once

#include "probe/mpi/library.h"

#define MPI_PARAMETERS \
    word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, \
        word a10, word a11

typedef int mpi_routine(MPI_PARAMETERS);

struct mpi_call;

struct mpi_function {
    const char *name;
    int (*trace)(struct mpi_call *call);
    const char *roles; /* a letter for each parameter: see functions.h */
    bool has_large_counts;
};

struct mpi_call {
    const struct mpi_function *function;
    mpi_routine *target;
    const void *caller;
    uint64_t began; /* for stack_after_call */
    word args[12];
};

/* NULL if it has no such parameter. */
static inline word *call_place(struct mpi_call *call, char role)
{
    for (const char *at = call->function->roles; *at; at++)
        if (*at == role)
            return &call->args[at - call->function->roles];
    return NULL;
}

static inline word call_arg(struct mpi_call *call, char role)
{
    const word *place = call_place(call, role);
    return place ? *place : 0;
}

static inline int call_int(struct mpi_call *call, char role)
{
    return (int)call_arg(call, role);
}

/* Only after the call has succeeded, since asking about a bad type would raise an error. */
static inline int64_t call_bytes(struct mpi_call *call, char count_role, char type_role)
{
    word given = call_arg(call, count_role);
    int64_t count = call->function->has_large_counts ? (int64_t)given : (int)given;
    return count > 0 ? count * mpi_type_size(mpi_handle(call_arg(call, type_role))) : 0;
}

static inline int call_run(const struct mpi_call *call)
{
    const word *a = call->args;
    return call->target(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

static inline void call_begin_at(uint64_t ticks, struct mpi_call *call, enum wire_kind kind,
                                 struct probe_args *args)
{
    if (kind)
        args_add(args, WIRE_KEY_kind, kind);
    event_begin_at(ticks, CHANNEL_MPI, text_of(call->function->name), args->items, args->count);
    call->began = stack_before_call(WIRE_STACK_OF_LIBRARY_CALL);
    args->count = 0;
}

/* It empties the arguments, for those of the end. */
static inline void call_begin(struct mpi_call *call, enum wire_kind kind, struct probe_args *args)
{
    call_begin_at(0, call, kind, args);
}

static inline int call_end(const struct mpi_call *call, struct probe_args *args, int result)
{
    if (result)
        args_add(args, WIRE_KEY_error, result);
    stack_after_call(WIRE_STACK_OF_LIBRARY_CALL, CHANNEL_MPI, call->began);
    event_end(CHANNEL_MPI, args->items, args->count, NULL);
    return result;
}

/* One end of a message, or a collective's, within the open call. */
static inline void call_mark(const char *name, struct probe_args *args)
{
    args_add(args, WIRE_KEY_kind, WIRE_MESSAGE);
    event_write(&(struct record){.type = WIRE_MARK,
                                 .channel = CHANNEL_MPI,
                                 .name = text_of(name),
                                 .args = args->items,
                                 .arg_count = args->count});
}

/* Not zeroed, which would cost more than the rest of a small message. */
#define EMPTY_ARGS(name) \
    struct probe_args name; \
    (name).count = 0

int trace_plain(struct mpi_call *call);
int trace_exchange(struct mpi_call *call);
int trace_init(struct mpi_call *call);
int trace_collective(struct mpi_call *call);
int trace_group_creation(struct mpi_call *call);
int trace_release(struct mpi_call *call);
int trace_transfer(struct mpi_call *call);
int trace_persistent(struct mpi_call *call);
int trace_start(struct mpi_call *call);
int trace_probe(struct mpi_call *call);
int trace_completion(struct mpi_call *call);
int trace_poll(struct mpi_call *call);
int trace_request_free(struct mpi_call *call);
