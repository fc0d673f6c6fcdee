/* Each function is hooked under both of its names, since the Fortran bindings call the PMPI_ one.
 * Only the outermost hook of a thread records. */
#include "probe/mpi/communicators.h"
#include "probe/mpi/functions.h"
#include "probe/mpi/requests.h"

static GUEST_THREAD_LOCAL bool is_inside;

static int trace_unmatched(struct mpi_call *call, enum wire_kind kind)
{
    EMPTY_ARGS(args);
    call_begin(call, kind, &args);
    int result = call_run(call);
    if (!result && mpi.handle_size && call_place(call, 'T') && call_place(call, 'N'))
        args_add(&args, WIRE_KEY_bytes, call_bytes(call, 'N', 'T'));
    return call_end(call, &args, result);
}

int trace_plain(struct mpi_call *call)
{
    return trace_unmatched(call, WIRE_AS_CHANNEL);
}

int trace_exchange(struct mpi_call *call)
{
    return trace_unmatched(call, WIRE_MESSAGE);
}

int trace_init(struct mpi_call *call)
{
    int result = trace_plain(call);
    if (result)
        return result;
    if (mpi_library_start(call->caller)) {
        struct mpi_shape world = mpi_shape_of(mpi.world);
        struct wire_rank rank = {world.rank, world.size};
        event_write(&(struct record){.type = WIRE_RANK, .channel = CHANNEL_MPI, BODY(rank)});
    } else {
        event_report_problem(CHANNEL_MPI, WIRE_UNKNOWN_MPI, NULL);
    }
    return result;
}

static int dispatch(struct mpi_call *call)
{
    int (*trace)(struct mpi_call *) = call->function->trace;
    if (!is_inside && session_traces(WIRE_SOURCE_MPI)) {
        is_inside = true;
        bool polls = call_place(call, 'f') || trace == trace_poll;
        if (!polls)
            polling_interrupt();
        int result = mpi.handle_size || trace == trace_init ? trace(call)
                     : polls                                ? call_run(call)
                                                            : trace_plain(call);
        is_inside = false;
        return result;
    }
    /* A handle may be used again, however it was freed. */
    if (trace == trace_release && mpi.handle_size && call->args[0])
        communicator_forget(mpi_handle_at(call->args[0], 0));
    return call_run(call);
}

struct hook {
    const char *symbol;
    struct mpi_function function;
    mpi_routine *_Atomic target;
    bool lacks_large_counts;
};

/* A program that looks for MPI 4's functions finds ours, even if its library is older. */
static NOINLINE mpi_routine *find_target(struct hook *hook, const void *caller)
{
    void *target = library_target(hook->symbol, caller);
    if (!target && hook->function.has_large_counts) {
        hook->lacks_large_counts = true;
        target = library_target(guest_copy_text(hook->symbol, strlen(hook->symbol) - strlen("_c")),
                                caller);
    }
    target = target ? target : library_required_target(hook->symbol, caller);
    hook->target = target;
    return target;
}

static NOINLINE int enter(MPI_PARAMETERS, struct hook *hook, const void *caller)
{
    enum { BAD_COUNT = 2 }; /* in both ABIs */
    mpi_routine *target = hook->target;
    struct mpi_call call = {&hook->function,
                            LIKELY(target) ? target : find_target(hook, caller),
                            caller,
                            0,
                            {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11}};
    if (hook->lacks_large_counts &&
        ((int64_t)call_arg(&call, 'n') > INT_MAX || (int64_t)call_arg(&call, 'N') > INT_MAX))
        return BAD_COUNT;
    return dispatch(&call);
}

#define HOOK(symbol, ...) \
    EXPORTED int symbol(MPI_PARAMETERS); \
    int symbol(MPI_PARAMETERS) \
    { \
        static struct hook hook = {#symbol, {__VA_ARGS__}}; \
        return enter(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, &hook, \
                     __builtin_return_address(0)); \
    }
#define HOOK_BOTH(name, ...) HOOK(MPI_##name, __VA_ARGS__) HOOK(PMPI_##name, __VA_ARGS__)
#define USUAL(name, how, roles) HOOK_BOTH(name, "MPI_" #name, trace_##how, roles, false)
#define LARGE(name, how, roles) \
    USUAL(name, how, roles) HOOK_BOTH(name##_c, "MPI_" #name, trace_##how, roles, true)

MPI_FUNCTIONS(USUAL, LARGE)
