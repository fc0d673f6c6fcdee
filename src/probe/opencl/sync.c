#include "probe/opencl/sync.h"

#include "probe/opencl/queue.h"

enum { WATCHED_LIMIT = 4096, BLOCKED_QUEUE_LIMIT = 8, UNORDERED_PATIENCE = 64 };

#define SLOT_FREE 0
#define SLOT_TAKEN UINT64_MAX

/* The latest commands that no callback has reported. Whoever swaps the correlation for
 * SLOT_TAKEN has the slot, and with it our reference to the event. */
static struct watched {
    _Atomic uint64_t correlation;
    cl_command_queue queue;
    cl_event event;
} watched[WATCHED_LIMIT];

static _Atomic uint64_t last_correlation;
static _Atomic uint64_t oldest_watched; /* none before it is in a slot */

uint64_t next_correlation(void)
{
    return atomic_fetch_add(&last_correlation, 1) + 1;
}

static bool take_slot(struct watched *slot, uint64_t correlation)
{
    return atomic_compare_exchange_strong(&slot->correlation, &correlation, SLOT_TAKEN);
}

static void free_slot(struct watched *slot)
{
    cl_event event = slot->event;
    atomic_store(&slot->correlation, SLOT_FREE);
    below.clReleaseEvent(event);
}

static uint64_t event_time(cl_event event, cl_profiling_info which)
{
    cl_ulong ns = 0;
    below.clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL);
    return ns;
}

static void write_completion(uint64_t correlation, cl_event event, cl_int status)
{
    struct wire_completion completion = {.correlation = correlation, .status = status};
    uint64_t ticks = probe_ticks();
    if (status == CL_COMPLETE) {
        completion.queued = event_time(event, CL_PROFILING_COMMAND_QUEUED);
        completion.start = event_time(event, CL_PROFILING_COMMAND_START);
        completion.end = event_time(event, CL_PROFILING_COMMAND_END);
    }
    event_write(&(struct record){
        .type = WIRE_COMPLETE, .channel = CHANNEL_OPENCL, .ticks = ticks, BODY(completion)});
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *user_data)
{
    KEEP_ERRNO;
    uint64_t correlation = (uintptr_t)user_data;
    struct watched *slot = &watched[correlation % WATCHED_LIMIT];
    write_completion(correlation, event, status);
    if (take_slot(slot, correlation))
        free_slot(slot);
}

static void lower_oldest_watched(uint64_t correlation)
{
    uint64_t oldest = atomic_load(&oldest_watched);
    while (correlation < oldest &&
           !atomic_compare_exchange_weak(&oldest_watched, &oldest, correlation))
        ;
}

void watch_command(uint64_t correlation, cl_command_queue queue, cl_event event)
{
    /* Ours until the callback is set: another thread may free the slot at any moment. */
    below.clRetainEvent(event);
    struct watched *slot = &watched[correlation % WATCHED_LIMIT];
    uint64_t displaced = atomic_load(&slot->correlation);
    cl_event released = event;
    if (displaced != SLOT_TAKEN && take_slot(slot, displaced)) {
        released = displaced == SLOT_FREE ? NULL : slot->event; /* its callback still comes */
        slot->queue = queue;
        slot->event = event;
        atomic_store(&slot->correlation, correlation);
        lower_oldest_watched(correlation);
    }
    below.clSetEventCallback(event, CL_COMPLETE, on_complete, (void *)(uintptr_t)correlation);
    if (released)
        below.clReleaseEvent(released);
    below.clReleaseEvent(event);
}

/* Queues with a command still to run, so that none after it is asked. In an out-of-order queue it
 * takes many such, after which the rest are left to their callbacks. */
struct blocked_queues {
    cl_command_queue queues[BLOCKED_QUEUE_LIMIT];
    size_t count, unfinished;
};

/* True if the command no longer needs watching. */
static bool collect(uint64_t correlation, struct blocked_queues *blocked)
{
    struct watched *slot = &watched[correlation % WATCHED_LIMIT];
    uint64_t there = atomic_load(&slot->correlation);
    if (there != correlation)
        return there != SLOT_TAKEN;
    for (size_t i = 0; i < blocked->count; i++)
        if (blocked->queues[i] == slot->queue)
            return false;
    if (!take_slot(slot, correlation))
        return false;

    cl_int status = CL_QUEUED;
    below.clGetEventInfo(slot->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                         NULL);
    if (status <= CL_COMPLETE) {
        write_completion(correlation, slot->event, status);
        free_slot(slot);
        return true;
    }
    const struct known_object *known = known_object(slot->queue);
    if (((known && known->in_order) || ++blocked->unfinished > UNORDERED_PATIENCE) &&
        blocked->count < BLOCKED_QUEUE_LIMIT)
        blocked->queues[blocked->count++] = slot->queue;
    atomic_store(&slot->correlation, correlation);
    return false;
}

void collect_finished_commands(void)
{
    KEEP_ERRNO;
    uint64_t last = atomic_load(&last_correlation);
    uint64_t first = atomic_exchange(&oldest_watched, last + 1);
    struct blocked_queues blocked = {.count = 0};
    if (last >= WATCHED_LIMIT)
        first = MAX(first, last - WATCHED_LIMIT + 1);
    for (uint64_t correlation = MAX(first, 1); correlation <= last; correlation++)
        if (!collect(correlation, &blocked))
            lower_oldest_watched(correlation);
}

static void write_sync(const struct call *call, word queue, const void *events, size_t event_count)
{
    struct wire_value stream = {.value = queue};
    struct record record = {.type = WIRE_SYNC, .channel = CHANNEL_OPENCL, BODY(stream)};
    record.flags = call->cause_flag;
    record.waits = events;
    record.wait_count = event_count;
    if (call->status == CL_SUCCESS)
        event_write(&record);
    collect_finished_commands();
}

void run_finish(struct call *call)
{
    call_traced(call);
    write_sync(call, call->arguments[0], NULL, 0);
}

void run_wait_for_events(struct call *call)
{
    call_traced(call);
    write_sync(call, 0, ARGUMENT(call, 1, const void *), ARGUMENT(call, 0, cl_uint));
}

/* A program may wait by polling. */
void run_get_event_info(struct call *call)
{
    call_traced(call);
    const cl_int *answer = ARGUMENT(call, 3, const cl_int *);
    if (call->status == CL_SUCCESS && answer &&
        ARGUMENT(call, 1, cl_event_info) == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        *answer <= CL_COMPLETE)
        collect_finished_commands();
}

void run_create_host_event(struct call *call)
{
    call_traced(call);
    if (call->result)
        event_write_value(WIRE_HOST_EVENT, CHANNEL_OPENCL, 0, call->result);
}

void run_set_user_event(struct call *call)
{
    call_traced(call);
    if (call->status == CL_SUCCESS)
        event_write_value(WIRE_SIGNAL, CHANNEL_OPENCL, call->cause_flag, call->arguments[0]);
}
