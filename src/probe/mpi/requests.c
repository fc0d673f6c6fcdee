#include "probe/mpi/requests.h"

#include <stdalign.h>

static struct lock lock;
static struct handle_map by_handle;

static GUEST_THREAD_LOCAL struct {
    uint64_t since, last_end;
    int64_t count;
} polling;

void polling_begin(void)
{
    uint64_t now = probe_ticks(), longest_gap = 4 * settings.numbers[WIRE_QUICKEST_WAKEUP];
    if (!polling.count || now - polling.last_end > longest_gap) {
        polling.since = now;
        polling.count = 0;
    }
    polling.count++;
}

void polling_found_nothing(void)
{
    polling.last_end = probe_ticks();
}

void polling_succeed(struct mpi_call *call)
{
    EMPTY_ARGS(args);
    args_add(&args, WIRE_KEY_polls, polling.count);
    call_begin_at(polling.since, call, WIRE_MESSAGE, &args);
    polling.count = 0;
}

void polling_interrupt(void)
{
    polling.count = 0;
}

static void drop(struct request *request)
{
    if (!request)
        return;
    if (request->is_wildcard && request->began)
        request->route.communicator->wildcards--;
    communicator_release(request->route.communicator);
    heap_give_back(request);
}

static struct request *exchange(word handle, struct request *kept)
{
    HOLD(&lock);
    struct request *old = (struct request *)handle_map_remove(&by_handle, handle);
    handle_map_put(&by_handle, handle, (word)kept);
    return old;
}

/* What is complete at once shares one handle, in both libraries: only the latest is kept. */
void request_keep(word handle, const struct request *request)
{
    struct request *kept = heap_take(1, sizeof *kept);
    if (kept) {
        *kept = *request;
        kept->route.communicator->holders++;
    }
    drop(exchange(handle, kept));
}

struct request *request_find(word handle)
{
    HOLD(&lock);
    return (struct request *)handle_map_get(&by_handle, handle);
}

int trace_request_free(struct mpi_call *call)
{
    if (call->args[0])
        drop(exchange(mpi_handle_at(call->args[0], 0), NULL));
    return call_run(call);
}

static void complete(struct request *request, const void *status)
{
    EMPTY_ARGS(args);
    if (request->is_collective)
        collective_describe(request, &args);
    else if (request->route.is_send)
        route_describe(&request->route, request->sequence, &args);
    else
        receive_complete(request, status, true, &args);
    if (args.count) {
        args_add(&args, WIRE_KEY_pending_ns, (int64_t)request->began);
        call_mark(request->name, &args);
    }
    request->began = 0;
}

/* The call sets its finished handles to null, and may be told to give no statuses. */
struct awaited {
    int count;
    struct taken {
        word handle;
        struct request
            *request; /* out of the table, since another thread may get the handle next */
    } * taken;
    char *statuses;
    void *from_heap;
    alignas(16) char room[1024];
};

static bool await(struct mpi_call *call, struct awaited *awaited)
{
    word handles = call_arg(call, 'q'), *statuses = call_place(call, 'S');
    awaited->count = call_place(call, 'k') ? call_int(call, 'k') : 1;
    if (awaited->count <= 0 || !handles || (!*statuses && mpi.no_status))
        return false;
    size_t count = (size_t)awaited->count,
           size = count * (sizeof *awaited->taken + MPI_LARGEST_STATUS);
    awaited->from_heap = size > sizeof awaited->room ? heap_take(1, size) : NULL;
    awaited->taken = size > sizeof awaited->room ? awaited->from_heap : (void *)awaited->room;
    if (!awaited->taken)
        return false;
    if (*statuses == mpi.no_status)
        *statuses = (word)(awaited->taken + count);
    awaited->statuses = (char *)*statuses;
    HOLD(&lock);
    for (size_t i = 0; i < count; i++) {
        word handle = mpi_handle_at(handles, i);
        awaited->taken[i] =
            (struct taken){handle, (struct request *)handle_map_remove(&by_handle, handle)};
    }
    return true;
}

/* How many requests the call has completed. */
static int count_completed(struct mpi_call *call, const struct awaited *awaited)
{
    const int *flag = (const int *)call_arg(call, 'f'), *some = (const int *)call_arg(call, 'm');
    const int *one = (const int *)call_arg(call, 'i');
    if (flag && !*flag)
        return 0;
    return some ? MAX(*some, 0) : one ? *one >= 0 : awaited->count;
}

static void settle(struct mpi_call *call, struct awaited *awaited, int completed, bool has_failed)
{
    const int *indices = (const int *)(call_arg(call, 'I') | call_arg(call, 'i'));
    for (int i = 0; i < completed; i++) {
        struct request *request = awaited->taken[indices ? indices[i] : i].request;
        if (request && request->began)
            complete(request, awaited->statuses + (size_t)i * mpi.status_size);
    }
    for (int i = 0; i < awaited->count; i++) {
        struct taken *taken = &awaited->taken[i];
        bool is_gone = has_failed && mpi_handle_at(call_arg(call, 'q'), (size_t)i) != taken->handle;
        if (taken->request && !is_gone && (taken->request->began || taken->request->is_persistent))
            drop(exchange(taken->handle, taken->request));
        else
            drop(taken->request);
    }
    heap_give_back(awaited->from_heap);
}

int trace_completion(struct mpi_call *call)
{
    struct awaited awaited;
    if (!await(call, &awaited))
        return trace_exchange(call);
    EMPTY_ARGS(args);
    call_begin(call, WIRE_MESSAGE, &args);
    int result = call_run(call);
    settle(call, &awaited, result ? 0 : count_completed(call, &awaited), result);
    return call_end(call, &args, result);
}

int trace_poll(struct mpi_call *call)
{
    struct awaited awaited;
    polling_begin();
    if (!await(call, &awaited))
        return call_run(call);
    bool has_pending = false;
    for (int i = 0; i < awaited.count; i++)
        has_pending |= awaited.taken[i].request && awaited.taken[i].request->began;
    int result = call_run(call),
        completed = result || !has_pending ? 0 : count_completed(call, &awaited);
    if (completed)
        polling_succeed(call);
    settle(call, &awaited, completed, result);
    if (completed)
        return call_end(call, &(struct probe_args){0}, result);
    polling_found_nothing();
    return result;
}
