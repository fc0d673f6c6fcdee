#include "record/vulkan/batches.h"

#include <inttypes.h>

#include "record/vulkan/order.h"
#include "record/vulkan/placing.h"

static struct vulkan_batch *add_batch(struct vulkan_queue *queue, struct event_ref call)
{
    struct vulkan_batch *batch = NEW(struct vulkan_batch);
    batch->call = call;
    buffer_add_char(&batch->texts, '\0');
    if (queue->first)
        queue->last->is_planned = true; /* even if that record was dropped */
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    return queue->last = batch;
}

static void begin_batch(struct vulkan_queue *queue, const struct wire_vulkan *record,
                        struct event_ref call)
{
    struct vulkan_batch *batch = add_batch(queue, call);
    batch->serial = record->batch.serial;
    batch->correlation = record->batch.correlation;
    batch->is_after_gap = record->batch.flags & WIRE_BATCH_AFTER_GAP;
    if (batch->is_after_gap)
        order_forget_all(queue->device);
    batch->ending = ending_create();
    ending_release(queue->last_ending);
    queue->last_ending = ending_retain(batch->ending);
}

static size_t add_text(struct vulkan_batch *batch, const char *text)
{
    size_t place = batch->texts.count;
    if (!text || !*text)
        return 0;
    buffer_add_with_end(&batch->texts, text);
    return place;
}

static const char *name_of_memory(const struct vulkan_device *device, uint64_t handle)
{
    const char *name = vulkan_name(device, VK_OBJECT_TYPE_BUFFER, handle);
    return name ? name : vulkan_name(device, VK_OBJECT_TYPE_IMAGE, handle);
}

/* `given` is the name of its command, or its label. */
static size_t add_name(const struct vulkan_device *device, struct vulkan_batch *batch,
                       const struct wire_vulkan_step *step, const char *given)
{
    const char *name = given;
    if (step->kind == WIRE_STEP_BEGIN_BUFFER) {
        name = vulkan_name(device, VK_OBJECT_TYPE_COMMAND_BUFFER, step->object.handle);
    } else if (step->kind == WIRE_STEP_BEGIN_PASS) {
        name = vulkan_name(device, VK_OBJECT_TYPE_RENDER_PASS, step->object.handle);
        name =
            name ? name : vulkan_name(device, VK_OBJECT_TYPE_FRAMEBUFFER, step->object.framebuffer);
    } else if (step->kind <= WIRE_STEP_DISPATCH && step->pipeline &&
               !(name = vulkan_name(device, VK_OBJECT_TYPE_PIPELINE, step->pipeline))) {
        size_t place = batch->texts.count;
        const char *type = step->kind == WIRE_STEP_DRAW ? "graphics"
                           : strstr(given, "TraceRays") ? "ray tracing"
                                                        : "compute";
        buffer_format(&batch->texts, "%s pipeline %" PRIu32, type, step->pipeline);
        buffer_add_char(&batch->texts, '\0');
        return place;
    }
    return add_text(batch, name);
}

static void add_step(const struct vulkan_device *device, struct vulkan_batch *batch,
                     const struct parsed *record)
{
    const struct wire_vulkan_step *wire = &record->body.vulkan.step;
    if (wire->kind >= WIRE_STEP_KIND_COUNT)
        return;
    struct planned_step step = {*wire, add_name(device, batch, wire, record->name)};
    if (wire->kind == WIRE_STEP_COPY || wire->kind == WIRE_STEP_FILL) {
        step.from_name = add_text(batch, name_of_memory(device, wire->copy.from));
        step.to_name = add_text(batch, name_of_memory(device, wire->copy.to));
    }
    *vec_push(&batch->steps) = step;
}

static void place_ready_batches(struct vulkan_queue *queue)
{
    for (struct vulkan_batch *batch;
         (batch = queue->first) && batch->is_planned && !batch->is_awaited;) {
        queue->first = batch->next;
        placing_place(queue, batch);
        vec_each (wait, &batch->waits)
            ending_release(wait->ending);
        ending_release(batch->ending);
        vec_free(&batch->steps);
        vec_free(&batch->texts);
        vec_free(&batch->waits);
        vec_free(&batch->values);
        free(batch);
    }
}

static void lose(const struct vulkan_queue *queue, struct vulkan_batch *batch, const char *name,
                 const char *message)
{
    batch->is_awaited = false;
    batch->has_failed = true;
    model_diagnose(queue->device->model,
                   DIAGNOSTIC(LOSS, VULKAN_SOURCE, name, .count = 1,
                              .track = queue->device->process->track,
                              .bearing = BEARS_ON_ITS_MOMENT, .timed = true, .ts = batch->call.ts),
                   "%s", message);
}

static struct vulkan_batch *find_awaited(const struct vulkan_queue *queue, uint64_t serial)
{
    struct vulkan_batch *batch = queue->first;
    while (batch && !(batch->is_awaited && batch->serial == serial))
        batch = batch->next;
    return batch;
}

static void finish_batch(struct vulkan_queue *queue, const struct parsed *record)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    struct vulkan_batch *batch = find_awaited(queue, body->batch.serial);
    if (!batch)
        return;
    if (body->batch.flags & WIRE_BATCH_FAILED) {
        lose(queue, batch, "device_work_failed", "a submit failed, or its times could not be had");
        return;
    }
    batch->is_awaited = false;
    batch->finished_ts = record->ts;
    for (struct vulkan_batch *earlier = queue->first; earlier && earlier != batch;
         earlier = earlier->next)
        if (earlier->is_awaited)
            lose(queue, earlier, "device_work_untimed", "the times of a submit were dropped");
}

void batches_record(struct vulkan_queue *queue, const struct parsed *record, struct event_ref call)
{
    const struct wire_vulkan *body = &record->body.vulkan;
    struct vulkan_batch *open = queue->first && !queue->last->is_planned ? queue->last : NULL;
    if (body->what == WIRE_VULKAN_BATCH) {
        begin_batch(queue, body, call);
    } else if (body->what == WIRE_VULKAN_FINISHED) {
        finish_batch(queue, record);
    } else if (body->what == WIRE_VULKAN_QUEUE_LABEL) {
        add_step(queue->device, add_batch(queue, call), record);
        queue->last->is_planned = true;
    } else if (open && body->what == WIRE_VULKAN_STEP) {
        add_step(queue->device, open, record);
    } else if (open && body->what == WIRE_VULKAN_WAIT) {
        *vec_push(&open->waits) = order_plan_wait(queue->device, body);
    } else if (open && body->what == WIRE_VULKAN_SIGNAL) {
        order_signal(queue->device, body, open->ending);
    } else if (open && body->what == WIRE_VULKAN_PLANNED) {
        open->is_planned = true;
        open->is_awaited = body->batch.flags & WIRE_BATCH_AWAITED;
        open->has_failed = open->serial != body->batch.serial; /* records between were dropped */
    }
    place_ready_batches(queue);
}

void batches_add_values(struct vulkan_queue *queue, const struct parsed *record)
{
    const struct wire_vulkan *head = &record->body.vulkan;
    struct vulkan_batch *batch = find_awaited(queue, head->batch.serial);
    size_t first = head->batch.first_value, size = WIRE_VULKAN_BLOCK * sizeof(uint64_t);
    if (!batch || first != batch->values.count || record->args.size != size)
        return;
    vec_extend(&batch->values, first + WIRE_VULKAN_BLOCK);
    memcpy(batch->values.items + first, record->args.at, size);
}

void batches_finish(struct vulkan_queue *queue)
{
    for (struct vulkan_batch *batch = queue->first; batch; batch = batch->next) {
        batch->is_planned = true;
        if (batch->is_awaited)
            lose(queue, batch, "device_work_unfinished",
                 "submits had not finished when their device or process ended");
    }
    place_ready_batches(queue);
    placing_finish(queue);
    ending_release(queue->last_ending);
}
