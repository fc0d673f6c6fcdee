#include "record/device_records.h"

#include <inttypes.h>

#include "base/clock.h"
#include "record/device_objects.h"

/* Device times beyond this are no times at all, and would overflow. */
#define LATEST_DEVICE_NS (UINT64_C(1) << 62)
/* After this, the record of a signal is taken to have been dropped. */
#define SIGNAL_PATIENCE_NS NS_PER_S

struct launched {
    struct work *work;
    struct known_device *device;
    struct event_ref call;
    uint64_t correlation;
    unsigned awaited; /* completions: its own, and perhaps that of an opening marker */
    struct wire_completion own;
    uint64_t opening_end;
    int64_t completed_ts;
    struct launched *next_held;
};

static void bind_event(struct devices *devices, uint64_t handle, struct work *work)
{
    struct work *displaced = map_put(&devices->events, handle, work);
    if (displaced && work_is_placeholder(displaced))
        work_abandon(displaced);
    work_release(displaced);
}

static enum memory_kind memory_at(const struct devices *devices, uint64_t place,
                                  enum wire_memory memory)
{
    const struct region *region =
        memory == WIRE_MEMORY_ADDRESS ? devices_find_region(devices, place) : NULL;
    switch (region ? region->memory : memory) {
    case WIRE_MEMORY_DEVICE:
        return MEMORY_DEVICE;
    case WIRE_MEMORY_PINNED:
        return MEMORY_PINNED;
    case WIRE_MEMORY_MANAGED:
        return MEMORY_MANAGED;
    default:
        return MEMORY_PAGEABLE;
    }
}

static void describe_memory(struct process *process, const struct wire_launch *launch,
                            struct work_type *type, struct parsed_args *args)
{
    struct devices *devices = process->devices;
    struct model *model = process->recording->model;
    type->from = memory_at(devices, launch->from, launch->from_memory);
    type->to = memory_at(devices, launch->to, launch->to_memory);

    const struct region *region = devices_find_region(devices, launch->from);
    if ((launch->flags & WIRE_REGION_SIZED) && region)
        args->items[args->count++] = model_int_arg(model, "bytes", (int64_t)region->size);
    const char *from_name = map_get(&devices->names, launch->from);
    const char *to_name = map_get(&devices->names, launch->to);
    if (from_name && launch->from && type->from == MEMORY_DEVICE)
        args->items[args->count++] = model_text_arg(model, "src_name", from_name);
    if (to_name && launch->to && type->to == MEMORY_DEVICE)
        args->items[args->count++] = model_text_arg(model, "dst_name", to_name);
}

static void describe_graph(struct process *process, const struct wire_launch *launch,
                           struct work_type *type, struct parsed_args *args)
{
    struct model *model = process->recording->model;
    struct known_graph *graph = map_get(&process->devices->graphs, launch->from);
    if (!graph)
        graph = devices_add_graph(process->devices, launch->from);
    type->graph = type->graph_exec = graph->number;
    args->items[args->count++] = model_int_arg(model, "nodes", graph->node_count);
    if (graph->kernels.count)
        args->items[args->count++] = model_text_arg(model, "kernels", buffer_text(&graph->kernels));
}

static struct work_type describe(struct process *process, const struct parsed *record,
                                 struct parsed_args *args)
{
    static const enum event_kind kinds[] = {
        [WIRE_WORK_OTHER] = KIND_OTHER, [WIRE_WORK_KERNEL] = KIND_KERNEL,
        [WIRE_WORK_COPY] = KIND_MEMCPY, [WIRE_WORK_FILL] = KIND_MEMSET,
        [WIRE_WORK_GRAPH] = KIND_GRAPH,
    };
    const struct wire_launch *launch = &record->body.launch;
    struct work_type type = {
        .kind = kinds[launch->work < COUNT_OF(kinds) ? launch->work : WIRE_WORK_OTHER],
        .name = record->head.name_units ? record->name : NULL,
    };
    parsed_read_args(record, process->recording, args);
    args->items[args->count++] =
        (struct arg){labels_key(&process->recording->labels, WIRE_KEY_correlation), ARG_INT,
                     (int64_t)launch->correlation};
    if (type.kind == KIND_MEMCPY || type.kind == KIND_MEMSET)
        describe_memory(process, launch, &type, args);
    else if (type.kind == KIND_GRAPH)
        describe_graph(process, launch, &type, args);
    return type;
}

static void launch_work(struct process *process, const struct parsed *record,
                        enum wire_source source, struct event_ref call)
{
    struct devices *devices = process->devices;
    struct model *model = process->recording->model;
    const struct wire_launch *launch = &record->body.launch;
    bool has_opening = launch->opening && launch->opening != launch->correlation;
    if (map_get(&devices->launched, launch->correlation) ||
        (has_opening && map_get(&devices->launched, launch->opening)))
        return;
    struct known_stream *stream = map_get(&devices->streams, launch->stream);
    if (!stream)
        stream = devices_add_stream(
            process, source, &(struct wire_stream){.stream = launch->stream, .in_order = true},
            NULL);

    struct parsed_args args;
    struct work_type type = describe(process, record, &args);
    unsigned order = (launch->flags & WIRE_AFTER_ALL ? WORK_AFTER_ALL : 0U) |
                     (launch->flags & WIRE_BARRIER ? WORK_BARRIER : 0U);
    struct work *work = work_launch(stream->stream, &type, order, call, args.items, args.count);

    struct view waits = record->args;
    for (uint64_t event; parsed_next_wait(&waits, &event);) {
        struct work *dependency = map_get(&devices->events, event);
        if (dependency)
            work_wait_for(model, work, dependency);
    }
    if (launch->flags & WIRE_BLOCKING)
        work_synchronize(model, work, call);
    bind_event(devices, launch->event, work_retain(work));

    struct launched *launched = NEW(struct launched);
    *launched = (struct launched){.work = work, .device = stream->device, .call = call};
    launched->correlation = launch->correlation;
    launched->awaited = has_opening ? 2 : 1;
    map_put(&devices->launched, launch->correlation, launched);
    if (has_opening)
        map_put(&devices->launched, launch->opening, launched);
}

static void lose_work(struct process *process, struct launched *launched, const char *name,
                      const char *message)
{
    model_diagnose(process->recording->model,
                   DIAGNOSTIC(LOSS, launched->device->device->source, name, .count = 1,
                              .track = process->track, .bearing = BEARS_ON_ITS_MOMENT,
                              .timed = true, .ts = launched->call.ts),
                   "%s", message);
    work_abandon(launched->work);
}

static void place_work(struct process *process, struct launched *launched)
{
    const struct wire_completion *times = &launched->own;
    struct device_clock *clock = &launched->device->clock;
    if (times->status) {
        lose_work(process, launched, "device_work_failed", "a command ended in an error");
        return;
    }
    if (!times->start || times->end < times->start || times->end > LATEST_DEVICE_NS) {
        lose_work(process, launched, "device_work_untimed",
                  "the driver gave no times for a command");
        return;
    }
    int64_t start = (int64_t)times->start, end = (int64_t)times->end;
    if (launched->opening_end && launched->opening_end < times->start)
        start = (int64_t)launched->opening_end;

    /* A driver stamps a command as queued during its call. Failing that, it starts after it.
     * NVIDIA's stamps one that a host event holds back only once that is signalled. */
    struct gating gating = work_gating(launched->work);
    bool has_queued = launched->call.id && times->queued && times->queued <= times->start;
    if (has_queued)
        device_clock_observe(clock, (int64_t)times->queued, launched->call.ts,
                             launched->opening_end || gating.was_held ? launched->completed_ts
                                                                      : launched->call.end);
    int64_t earliest = launched->call.id ? launched->call.ts : INT64_MIN;
    if (gating.signal.id && gating.signal.ts > earliest) {
        earliest = gating.signal.ts;
        device_clock_observe(clock, start, earliest, launched->completed_ts);
    }
    device_clock_observe(clock, end, INT64_MIN, launched->completed_ts);
    work_finish(launched->work,
                device_clock_place(clock, process->recording->model, start, end, earliest),
                end - start);
}

static void stop_awaiting(struct launched *launched)
{
    if (--launched->awaited)
        return;
    work_release(launched->work);
    free(launched);
}

/* A signal is recorded as its call returns, and the work that it freed may have ended by then. */
static void await_signal(struct devices *devices, struct launched *launched)
{
    launched->awaited++;
    *(devices->first_held ? &devices->last_held->next_held : &devices->first_held) = launched;
    devices->last_held = launched;
}

static void place_signalled_work(struct process *process, int64_t now)
{
    struct devices *devices = process->devices;
    for (struct launched *first; (first = devices->first_held);) {
        if (work_gating(first->work).holds && first->completed_ts > now - SIGNAL_PATIENCE_NS)
            return;
        devices->first_held = first->next_held;
        place_work(process, first);
        stop_awaiting(first);
    }
}

static void complete_work(struct process *process, const struct parsed *record)
{
    const struct wire_completion *completion = &record->body.completion;
    struct launched *launched = map_remove(&process->devices->launched, completion->correlation);
    if (!launched)
        return;
    if (completion->correlation == launched->correlation) {
        launched->own = *completion;
        launched->completed_ts = record->ts;
    } else {
        launched->opening_end = completion->end;
    }
    if (launched->awaited == 1 && work_gating(launched->work).holds)
        await_signal(process->devices, launched);
    else if (launched->awaited == 1)
        place_work(process, launched);
    stop_awaiting(launched);
    place_signalled_work(process, record->ts);
}

static void synchronize(struct process *process, const struct parsed *record, struct event_ref call)
{
    struct known_stream *stream = map_get(&process->devices->streams, record->body.value.value);
    if (stream)
        stream_synchronize(stream->stream, call);
    struct view waits = record->args;
    for (uint64_t event; parsed_next_wait(&waits, &event);) {
        struct work *work = map_get(&process->devices->events, event);
        if (work)
            work_synchronize(process->recording->model, work, call);
    }
}

static void read_clock(struct process *process, const struct parsed *record)
{
    const struct wire_clock *reading = &record->body.clock;
    struct known_stream *stream = map_get(&process->devices->streams, reading->stream);
    if (!stream || reading->device_ns > LATEST_DEVICE_NS)
        return;
    struct device_clock *clock = &stream->device->clock;
    int64_t before = timebase_convert(&process->recording->timebase, reading->ticks_before);
    device_clock_observe(clock, (int64_t)reading->device_ns, before, record->ts);
    clock->has_timer = true;
}

void device_record(struct process *process, const struct parsed *record, enum wire_source source,
                   struct event_ref call)
{
    struct devices *devices = devices_of(process);
    uint64_t handle = record->body.value.value;
    struct work *signalled;
    switch (record->head.type) {
    case WIRE_NAME:
        devices_set_name(devices, &record->body.object, record->name);
        break;
    case WIRE_CONTEXT:
        devices_add_context(devices, handle);
        break;
    case WIRE_STREAM:
        devices_add_stream(process, source, &record->body.stream, record->name);
        break;
    case WIRE_MEMORY_CREATED:
        free(map_remove(&devices->names, handle));
        break;
    case WIRE_GRAPH:
        devices_add_graph(devices, handle);
        break;
    case WIRE_GRAPH_NODE:
        devices_add_graph_node(devices, handle, record->name);
        break;
    case WIRE_REGION:
        devices_update_region(devices, &record->body.region);
        break;
    case WIRE_CLOCK:
        read_clock(process, record);
        break;
    case WIRE_LAUNCH:
        launch_work(process, record, source, call);
        break;
    case WIRE_COMPLETE:
        complete_work(process, record);
        break;
    case WIRE_SYNC:
        synchronize(process, record, call);
        break;
    case WIRE_HOST_EVENT:
        bind_event(devices, handle, work_placeholder());
        break;
    case WIRE_SIGNAL:
        if ((signalled = map_get(&devices->events, handle)) && work_is_placeholder(signalled))
            work_resolve(signalled, call);
        place_signalled_work(process, record->ts);
        break;
    default:
        break;
    }
}

bool devices_await_work(const struct process *process, int64_t from, int64_t until)
{
    if (process->devices)
        map_each (slot, &process->devices->launched) {
            const struct launched *launched = slot->value;
            if (launched->call.ts >= from && launched->call.ts < until)
                return true;
        }
    return false;
}

void devices_finish(struct process *process)
{
    struct devices *devices = process->devices;
    if (!devices)
        return;
    place_signalled_work(process, INT64_MAX);
    map_each (slot, &devices->launched) {
        struct launched *launched = slot->value;
        if (launched->awaited == 1 && launched->own.correlation)
            place_work(process, launched);
        else if (launched->awaited == 1)
            lose_work(process, launched, "device_work_unfinished",
                      "commands had not finished when their process ended");
        stop_awaiting(launched);
    }
    map_each (slot, &devices->events) {
        work_abandon(slot->value);
        work_release(slot->value);
    }
    devices_free(devices);
    process->devices = NULL;
}
