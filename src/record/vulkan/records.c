#include "record/vulkan/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "record/vulkan/batches.h"
#include "record/vulkan/counter.h"
#include "record/vulkan/order.h"

static void report_problem(struct process *process, const struct parsed *record)
{
#define PROBLEM(severity, name, message) \
    { \
        SEVERITY_##severity, VULKAN_SOURCE, name, message \
    }
    static const struct diagnostic problems[WIRE_VULKAN_PROBLEM_COUNT] = {
        [WIRE_VULKAN_UNTIMED_QUEUE] =
            PROBLEM(NOTE, "untimed_queue", "submits to a queue have no device times, since "),
        [WIRE_VULKAN_DEVICE_LOST] =
            PROBLEM(WARNING, "device_lost", "a device was lost, and its later work has no times"),
        [WIRE_VULKAN_BUFFER_FULL] = PROBLEM(LOSS, "event_buffer_full",
                                            "submits were not timed, for want of room for their "
                                            "times; raise --allocated-event-buffer-memory-kb"),
        [WIRE_VULKAN_NO_RESOURCES] =
            PROBLEM(LOSS, "no_resources", "work may lack its times, for want of "),
        [WIRE_VULKAN_VSYNC_STAYS] =
            PROBLEM(WARNING, "vsync_stays", "--vsync off has no effect on a swapchain: "),
        [WIRE_VULKAN_NO_STATISTICS] =
            PROBLEM(NOTE, "no_statistics", "some work has no pipeline statistics: "),
        [WIRE_VULKAN_TIMED_WHOLE] = PROBLEM(
            NOTE, "timed_whole",
            "the actions of a secondary command buffer for simultaneous use are not timed apart"),
        [WIRE_VULKAN_UNTIMED_WORK] = PROBLEM(NOTE, "untimed_work", "some work is not timed: "),
        [WIRE_VULKAN_SHARED_BUFFER] =
            PROBLEM(WARNING, "shared_command_buffer",
                    "a command buffer was pending on two queues at once, which may mix its times"),
    };
    if (record->body.vulkan.problem >= WIRE_VULKAN_PROBLEM_COUNT)
        return;
    struct diagnostic diagnostic = problems[record->body.vulkan.problem];
    diagnostic.count = 1;
    diagnostic.track = process->track;
    diagnostic.timed = true;
    diagnostic.ts = record->ts;
    model_diagnose(process->recording->model, diagnostic, "%s%.400s", diagnostic.message,
                   record->name);
}

static void add_frame(struct process *process, const struct parsed *record)
{
    struct model *model = process->recording->model;
    struct vulkan *vulkan = process->vulkan;
    const struct wire_vulkan *body = &record->body.vulkan;
    if (!vulkan->frame_track) {
        vulkan->frame_track = model_add_named_track(model, process->track, "frames", "Frames", 0);
        vulkan->frame_label = model_label(model, (struct label){"frame", VULKAN_SOURCE});
    }
    /* The same ticks may be converted a little differently once the clock's map has grown. */
    int64_t began = body->frame.began == vulkan->frame_end_ticks
                        ? vulkan->frame_end
                        : timebase_convert(&process->recording->timebase, body->frame.began);
    struct arg args[] = {model_int_arg(model, "frame", (int64_t)body->frame.number),
                         model_int_arg(model, "tid", (int64_t)body->frame.tid)};
    model_span(model, &(struct event){.track = vulkan->frame_track,
                                      .label = vulkan->frame_label,
                                      .kind = KIND_FRAME,
                                      .ts = MIN(began, record->ts),
                                      .dur = MAX(record->ts - began, 0),
                                      .args = args,
                                      .arg_count = COUNT_OF(args)});
    vulkan->frame_end_ticks = record->head.ticks;
    vulkan->frame_end = record->ts;
}

/* Each instance has its own handle for a GPU. */
static struct device *find_physical(struct process *process, const struct parsed *record)
{
    static const uint8_t no_uuid[sizeof record->body.vulkan.new_device.uuid];
    struct vulkan *vulkan = process->vulkan;
    const uint8_t *uuid = record->body.vulkan.new_device.uuid;
    uint64_t handle = record->body.vulkan.new_device.physical;
    bool has_uuid = memcmp(uuid, no_uuid, sizeof no_uuid) != 0;
    vec_each (known, &vulkan->physicals)
        if (has_uuid ? memcmp(known->device->uuid, uuid, sizeof no_uuid) == 0
                     : known->handle == handle)
            return known->device;
    struct device *device = device_create(process->recording->model, process->track, VULKAN_SOURCE,
                                          (int64_t)vulkan->physicals.count, record->name);
    device->has_uuid = has_uuid;
    memcpy(device->uuid, uuid, sizeof no_uuid);
    *vec_push(&vulkan->physicals) = (struct physical_device){handle, device};
    return device;
}

static struct vulkan_device *create_device(struct process *process, const struct parsed *record)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    struct timebase *timebase = &process->recording->timebase;
    struct vulkan_device *device = NEW(struct vulkan_device);
    device->process = process;
    device->model = process->recording->model;
    device->context = context_create(find_physical(process, record), body->device);
    double period = body->new_device.period;
    device->period = period >= 1e-6 && period <= 1e9 ? period : 1;
    snprintf(device->clock.domain, sizeof device->clock.domain, "pid %" PRId64 " vulkan device %u",
             process->pid, body->device);
    device->clock.guesses[0] = timebase_offset_of(timebase, CLOCK_MONOTONIC);
    device->clock.guesses[1] = timebase_offset_of(timebase, CLOCK_MONOTONIC_RAW);
    return device;
}

static struct vulkan_queue *create_queue(struct vulkan_device *device,
                                         const struct wire_vulkan *body)
{
    struct vulkan_queue *queue = NEW(struct vulkan_queue);
    queue->device = device;
    queue->handle = body->new_queue.handle;
    queue->valid_bits = body->new_queue.valid_bits;
    queue->now = NO_TIME;
    queue->stream = stream_create(device->context, ++device->process->vulkan->last_stream, true);
    char name[48];
    snprintf(name, sizeof name, "Queue %u of family %u", body->new_queue.index,
             body->new_queue.family);
    device_node_rename(device->context->device, &queue->stream->node, name);
    if (queue->valid_bits > device->valid_bits)
        device->valid_bits = queue->valid_bits;
    return queue;
}

static void read_clock(struct vulkan_device *device, const struct parsed *record)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    struct timebase *timebase = &device->process->recording->timebase;
    device_clock_observe(&device->clock,
                         counter_adopt(device, body->clock.reading, device->valid_bits, record->ts),
                         timebase_convert(timebase, body->clock.ticks_before), record->ts);
    device->clock.has_timer = true;
}

static void set_name(struct vulkan_device *device, const struct wire_vulkan *body, const char *name)
{
    struct device *rows = device->context->device;
    uint32_t type = body->object.type;
    if (type < OBJECT_TYPE_LIMIT)
        free(*name ? map_put(&device->names[type], body->object.handle, xstrdup(name))
                   : map_remove(&device->names[type], body->object.handle));
    if (*name && type == VK_OBJECT_TYPE_DEVICE)
        device_node_rename(rows, &device->context->node, name);
    vec_each (queue, &device->queues)
        if (*name && type == VK_OBJECT_TYPE_QUEUE && *queue &&
            (*queue)->handle == body->object.handle)
            device_node_rename(rows, &(*queue)->stream->node, name);
}

static void await_idle(struct vulkan_device *device, uint16_t number, struct event_ref call)
{
    vec_each (queue, &device->queues)
        if (*queue && (!number || queue == device->queues.items + number))
            ending_synchronize(device->model, (*queue)->last_ending, call, false);
}

static void device_record(struct vulkan_device *device, const struct parsed *record,
                          struct event_ref call)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    vec_extend(&device->queues, body->queue + 1);
    struct vulkan_queue **queue = &device->queues.items[body->queue];
    if (record->head.type == WIRE_VULKAN_VALUES) {
        if (*queue)
            batches_add_values(*queue, record);
        return;
    }
    switch (body->what) {
    case WIRE_VULKAN_QUEUE:
        *queue = *queue ? *queue : create_queue(device, body);
        break;
    case WIRE_VULKAN_CLOCK:
        read_clock(device, record);
        break;
    case WIRE_VULKAN_NAME:
        set_name(device, body, record->name);
        break;
    case WIRE_VULKAN_GONE:
        set_name(device, body, "");
        order_forget(device, body->object.type, body->object.handle);
        break;
    case WIRE_VULKAN_SWAPCHAIN:
        model_set_meta(device->model, "present_mode", "%.40s", record->name);
        break;
    case WIRE_VULKAN_HOST_SIGNAL:
        order_host_signal(device, body, call);
        break;
    case WIRE_VULKAN_HOST_WAIT:
        order_host_wait(device, body, call);
        break;
    case WIRE_VULKAN_IDLE:
        await_idle(device, body->queue, call);
        break;
    default:
        if (*queue)
            batches_record(*queue, record, call);
    }
}

void vulkan_record(struct process *process, const struct parsed *record, struct event_ref call)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    if (!process->vulkan)
        process->vulkan = NEW(struct vulkan);
    vec_extend(&process->vulkan->devices, body->device + 1);
    struct vulkan_device **device = &process->vulkan->devices.items[body->device];
    if (body->what == WIRE_VULKAN_FRAME)
        add_frame(process, record);
    else if (body->what == WIRE_VULKAN_PROBLEM)
        report_problem(process, record);
    else if (body->what == WIRE_VULKAN_DEVICE)
        *device = *device ? *device : create_device(process, record);
    else if (*device)
        device_record(*device, record, call);
}

static void finish_device(struct vulkan_device *device)
{
    vec_each (queue, &device->queues) {
        if (*queue)
            batches_finish(*queue);
        free(*queue);
    }
    vec_free(&device->queues);
    order_forget_all(device);
    for (size_t type = 0; type < OBJECT_TYPE_LIMIT; type++)
        map_free(&device->names[type], free);
    free(device);
}

static bool queue_awaits_work(const struct vulkan_queue *queue, int64_t from, int64_t until)
{
    const struct vulkan_batch *batch = queue ? queue->first : NULL;
    while (batch && batch->call.ts < from)
        batch = batch->next;
    return batch && batch->call.ts < until;
}

bool vulkan_awaits_work(const struct process *process, int64_t from, int64_t until)
{
    for (size_t i = 0; process->vulkan && i < process->vulkan->devices.count; i++) {
        const struct vulkan_device *device = process->vulkan->devices.items[i];
        for (size_t k = 0; device && k < device->queues.count; k++)
            if (queue_awaits_work(device->queues.items[k], from, until))
                return true;
    }
    return false;
}

void vulkan_finish(struct process *process)
{
    struct vulkan *vulkan = process->vulkan;
    if (!vulkan)
        return;
    vec_each (device, &vulkan->devices)
        if (*device)
            finish_device(*device);
    vec_free(&vulkan->devices);
    vec_free(&vulkan->physicals);
    free(vulkan);
    process->vulkan = NULL;
}
