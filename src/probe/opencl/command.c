#include "probe/opencl/command.h"

#include "probe/opencl/queue.h"
#include "probe/opencl/sync.h"

struct wait_list {
    cl_uint count;
    const cl_event *events;
};

void write_region(word address, size_t size, enum wire_memory memory)
{
    struct wire_region region = {.address = address, .size = size, .memory = memory};
    event_write(&(struct record){.type = WIRE_REGION, .channel = CHANNEL_OPENCL, BODY(region)});
}

static void start_command(struct command *command, cl_command_queue queue)
{
    command->queue = queue;
    command->launch = (struct wire_launch){.stream = (word)queue};
    command->name = NULL;
    command->arg_count = 0;
    command->unmapped = 0;
}

/* Takes over a reference to the event. */
static void launch(const struct call *call, struct command *command, struct wait_list waits,
                   cl_event event)
{
    command->launch.correlation = call->correlation;
    command->launch.event = (word)event;
    struct record record = {
        .type = WIRE_LAUNCH,
        .flags = call->cause_flag,
        .channel = CHANNEL_OPENCL,
        .name = text_of(command->name),
        BODY(command->launch),
        .args = command->args,
        .arg_count = command->arg_count,
        .waits = (const void *const *)waits.events,
        .wait_count = waits.count,
    };
    bool written = event_write(&record);
    if (command->unmapped)
        write_region(command->unmapped, 0, WIRE_MEMORY_ADDRESS);
    if (written)
        watch_command(call->correlation, command->queue, event);
    else
        below.clReleaseEvent(event);
    queue_read_clock(command->queue);
}

void run_command_on(struct call *call, cl_command_queue queue, bool opens_with_marker)
{
    const struct function *function = call->function;
    size_t event_at = function->arity - (function->result == RETURNS_OBJECT ? 2U : 1U);
    struct wait_list waits = {ARGUMENT(call, event_at - 2, cl_uint),
                              ARGUMENT(call, event_at - 1, const cl_event *)};
    cl_event *wanted = ARGUMENT(call, event_at, cl_event *);
    cl_event event = NULL, marker = NULL;
    call->arguments[event_at] = (word)&event;
    if (opens_with_marker)
        below.clEnqueueMarkerWithWaitList(queue, waits.count, waits.events, &marker);
    uint64_t opening = marker ? next_correlation() : 0;
    call->correlation = next_correlation();
    gate_before_submit();
    call_traced(call);

    KEEP_ERRNO;
    bool launched = call->status == CL_SUCCESS && event;
    if (launched) {
        struct command command;
        start_command(&command, queue);
        command.launch.opening = opening;
        if (function->blocking_argument && ARGUMENT(call, function->blocking_argument, cl_bool))
            command.launch.flags |= WIRE_BLOCKING;
        function->describe(call, &command);
        if (wanted)
            below.clRetainEvent(event);
        launch(call, &command, waits, event);
        if (marker)
            watch_command(opening, queue, marker);
        if (command.launch.flags & WIRE_BLOCKING)
            collect_finished_commands();
    } else if (marker) {
        below.clReleaseEvent(marker);
    }
    /* Only now: a program may have the new event overwrite one in the wait list. */
    if (wanted && event)
        *wanted = event;
    else if (!launched && event)
        below.clReleaseEvent(event);
    gate_after_submit();
}

void run_command(struct call *call)
{
    run_command_on(call, ARGUMENT(call, 0, cl_command_queue), false);
}

/* These have no event of their own, or no wait list, so a marker that follows stands for them. */
static void run_old_command(struct call *call, const char *name, unsigned flags,
                            struct wait_list waits, const cl_event *own_event)
{
    call->correlation = next_correlation();
    call_traced(call);
    if (call->status != CL_SUCCESS)
        return;
    KEEP_ERRNO;
    struct command command;
    start_command(&command, ARGUMENT(call, 0, cl_command_queue));
    command.name = name;
    command.launch.flags = flags;
    cl_event event = own_event ? *own_event : NULL;
    if (event)
        below.clRetainEvent(event);
    else if (below.clEnqueueMarker(command.queue, &event) != CL_SUCCESS)
        return;
    launch(call, &command, waits, event);
}

void run_old_marker(struct call *call)
{
    run_old_command(call, "marker", WIRE_AFTER_ALL, (struct wait_list){0},
                    ARGUMENT(call, 1, const cl_event *));
}

void run_old_barrier(struct call *call)
{
    run_old_command(call, "barrier", WIRE_AFTER_ALL | WIRE_BARRIER, (struct wait_list){0}, NULL);
}

void run_old_wait(struct call *call)
{
    struct wait_list waits = {ARGUMENT(call, 1, cl_uint), ARGUMENT(call, 2, const cl_event *)};
    run_old_command(call, "barrier", WIRE_BARRIER, waits, NULL);
}
