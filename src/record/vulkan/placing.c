#include "record/vulkan/placing.h"

#include <stdio.h>

#include "record/vulkan/counter.h"
#include "record/vulkan/order.h"
#include "record/vulkan/pieces.h"
#include "record/vulkan/scopes.h"

static bool is_work(const struct wire_vulkan_step *step)
{
    return step->kind <= WIRE_STEP_FILL;
}

static bool has_marks(const struct wire_vulkan_step *step)
{
    return step->kind != WIRE_STEP_BARRIER && step->kind < WIRE_STEP_BEGIN_BUFFER &&
           !(step->flags & (WIRE_STEP_UNMARKED | WIRE_STEP_PART));
}

/* Finds where the device's times go in the report. */
static void calibrate(struct placing *placing)
{
    const struct vulkan_batch *batch = placing->batch;
    struct vulkan_device *device = placing->queue->device;
    uint32_t bits = placing->queue->valid_bits;
    int64_t first = INT64_MAX, last = INT64_MIN;
    vec_each (step, &batch->steps) {
        const uint32_t indexes[] = {step->wire.start, step->wire.end};
        for (size_t i = 0; has_marks(&step->wire) && i < COUNT_OF(indexes); i++) {
            if (!batch_has_value(batch, indexes[i]))
                continue;
            uint64_t ticks = batch->values.items[indexes[i]];
            int64_t ns = first == INT64_MAX ? counter_adopt(device, ticks, bits, batch->call.ts)
                                            : counter_nanoseconds(device, ticks, bits);
            first = MIN(first, ns);
            last = MAX(last, ns);
        }
    }
    if (first == INT64_MAX)
        return;
    int64_t earliest = batch->call.ts;
    vec_each (cause, &placing->queue->causes)
        if ((*cause)->is_by_host)
            earliest = MAX(earliest, MIN((*cause)->last.end, batch->finished_ts - (last - first)));
    device_clock_observe(&device->clock, first, earliest, batch->finished_ts - (last - first));
    placing->first_ts = device_clock_place(&device->clock, placing->model, first, last, earliest);
    placing->offset = placing->first_ts - first;
}

static void reach(struct placing *placing, uint32_t index)
{
    int64_t ts = pieces_time(placing, index);
    if (ts != NO_TIME)
        scopes_reach(placing->queue, ts);
}

static void begin_pass(struct placing *placing, const struct planned_step *step)
{
    struct vulkan_queue *queue = placing->queue;
    const struct vulkan_batch *batch = placing->batch;
    char unnamed[48];
    snprintf(unnamed, sizeof unnamed, "render pass %ux%u", step->wire.object.width,
             step->wire.object.height);
    scopes_close_all(queue, ROW_PASSES, ROW_UNFINISHED);
    scope_open(queue, ROW_PASSES,
               (struct open_scope){step->name ? batch->texts.items + step->name : unnamed, 0,
                                   batch->correlation});
    queue->pass =
        (struct open_pass){step->wire, .lacks_start = !batch_has_value(batch, step->wire.start)};
    reach(placing, step->wire.start);
}

/* A pass whose draws were not timed is itself the work. */
static void end_pass(struct placing *placing, const struct wire_vulkan_step *step)
{
    struct vulkan_queue *queue = placing->queue;
    struct open_pass *pass = &queue->pass;
    if (step->count)
        pass->pipeline = !pass->draws || pass->pipeline == step->pipeline ? step->pipeline : 0;
    pass->draws += step->count;
    if ((step->flags & WIRE_STEP_PART) || !queue->scopes[ROW_PASSES].count)
        return;
    reach(placing, step->end);
    const struct open_scope *scope = &vec_last(&queue->scopes[ROW_PASSES]);
    if (pass->lacks_start || !batch_has_value(placing->batch, step->end)) {
        pieces_count_loss(placing, MAX(pass->begin.start, step->end) == WIRE_VULKAN_NO_VALUE);
    } else if (!pass->has_work) {
        pieces_add_pass(placing, scope);
    }
    scope_close(queue, ROW_PASSES, NO_TIME, 0);
}

static void place_label(struct placing *placing, const struct planned_step *step)
{
    struct vulkan_queue *queue = placing->queue;
    const struct vulkan_batch *batch = placing->batch;
    enum scope_row row = batch->serial ? ROW_LABELS : ROW_QUEUE_LABELS;
    if (step->wire.kind == WIRE_STEP_BEGIN_LABEL)
        scope_open(queue, row,
                   (struct open_scope){batch->texts.items + step->name, step->wire.color});
    if (has_marks(&step->wire))
        reach(placing, step->wire.start);
    /* One that holds no work is shown as a moment, unless no capture was running. */
    int64_t moment = MAX(queue->now, batch->serial ? placing->first_ts : batch->call.ts);
    if (step->wire.kind == WIRE_STEP_END_LABEL)
        scope_close(queue, row,
                    batch->serial || batch->call.id ? MAX(moment, batch->call.ts) : NO_TIME, 0);
}

static void place_step(struct placing *placing, const struct planned_step *step)
{
    struct vulkan_queue *queue = placing->queue;
    const struct vulkan_batch *batch = placing->batch;
    enum wire_vulkan_step_kind kind = step->wire.kind;
    if (is_work(&step->wire))
        pieces_add(placing, step);
    else if (kind == WIRE_STEP_BARRIER)
        queue->barriers += step->wire.count;
    else if (kind == WIRE_STEP_BEGIN_PASS)
        begin_pass(placing, step);
    else if (kind == WIRE_STEP_END_PASS)
        end_pass(placing, &step->wire);
    else if (kind == WIRE_STEP_BEGIN_LABEL || kind == WIRE_STEP_END_LABEL)
        place_label(placing, step);
    else if (kind == WIRE_STEP_BEGIN_BUFFER)
        scope_open(
            queue, ROW_BUFFERS,
            (struct open_scope){step->name ? batch->texts.items + step->name : "command buffer", 0,
                                batch->correlation});
    else
        scope_close(queue, ROW_BUFFERS, NO_TIME, 0);
}

/* A wait holds for all that follows it in the queue, so it outlives a batch that has no work. */
static void add_causes(struct vulkan_queue *queue, const struct vulkan_batch *batch)
{
    enum { MOST_CAUSES = 256 };
    vec_each (wait, &batch->waits) {
        struct ending *cause = wait->ending || !wait->timeline
                                   ? wait->ending
                                   : order_reaching(queue->device, wait->timeline, wait->value);
        if (cause && cause != batch->ending && queue->causes.count < MOST_CAUSES)
            *vec_push(&queue->causes) = ending_retain(cause);
    }
}

/* What the queue's end stands for: its last work, or what it has waited for since. */
static struct event_ref latest_cause(const struct vulkan_queue *queue)
{
    struct event_ref latest = queue->last_work;
    vec_each (cause, &queue->causes)
        if ((*cause)->last.id && !(*cause)->is_by_host && (*cause)->last.end > latest.end)
            latest = (*cause)->last;
    return latest;
}

static void break_off(struct vulkan_queue *queue, unsigned flags)
{
    for (enum scope_row row = ROW_SUBMITS; row < SCOPE_ROWS; row++)
        scopes_close_all(queue, row, flags);
    vec_each (cause, &queue->causes)
        ending_release(*cause);
    queue->causes.count = queue->barriers = 0;
    queue->last_work = (struct event_ref){0};
}

void placing_place(struct vulkan_queue *queue, struct vulkan_batch *batch)
{
    struct placing placing = {queue, batch, queue->device->model, .first_ts = NO_TIME};
    if (batch->is_after_gap || batch->has_failed)
        break_off(queue, ROW_CLIPPED);
    if (!batch->has_failed) {
        add_causes(queue, batch);
        calibrate(&placing);
        scope_open(queue, ROW_SUBMITS, (struct open_scope){"submit", 0, batch->correlation});
        vec_each (step, &batch->steps)
            place_step(&placing, step);
        scopes_close_all(queue, ROW_BUFFERS, 0);
        scope_close(queue, ROW_SUBMITS, NO_TIME, 0);
    }
    if (batch->ending)
        ending_resolve(placing.model, batch->ending, latest_cause(queue));
}

void placing_finish(struct vulkan_queue *queue)
{
    break_off(queue, ROW_UNFINISHED);
    scopes_close_all(queue, ROW_QUEUE_LABELS, ROW_UNFINISHED);
    for (size_t row = 0; row < SCOPE_ROWS; row++)
        vec_free(&queue->scopes[row]);
    vec_free(&queue->causes);
}
