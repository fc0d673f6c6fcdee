#include "record/vulkan/pieces.h"

#include "record/vulkan/counter.h"
#include "record/vulkan/order.h"
#include "record/vulkan/scopes.h"

struct work_args {
    struct arg items[16];
    size_t count;
};

int64_t pieces_time(const struct placing *placing, uint32_t index)
{
    const struct vulkan_queue *queue = placing->queue;
    if (!batch_has_value(placing->batch, index))
        return NO_TIME;
    uint64_t ticks = placing->batch->values.items[index];
    return MAX(counter_nanoseconds(queue->device, ticks, queue->valid_bits) + placing->offset,
               queue->now);
}

void pieces_count_loss(const struct placing *placing, bool is_over_budget)
{
    model_diagnose(placing->model,
                   DIAGNOSTIC(LOSS, VULKAN_SOURCE,
                              is_over_budget ? "out_of_timestamps" : "device_work_untimed",
                              .count = 1, .track = placing->queue->device->process->track,
                              .bearing = BEARS_ON_ITS_MOMENT, .timed = true,
                              .ts = placing->batch->call.ts),
                   "%s",
                   is_over_budget ? "work was not timed, for want of timestamps; raise "
                                    "--allocated-timestamps"
                                  : "no times came for some work");
}

static void add_number(const struct placing *placing, struct work_args *args, const char *key,
                       uint64_t value)
{
    if (value)
        args->items[args->count++] = model_int_arg(placing->model, key, (int64_t)value);
}

static void add_statistics(const struct placing *placing, const struct wire_vulkan_step *step,
                           struct work_args *args)
{
    static const char *const of_draw[] = {WIRE_VULKAN_DRAW_STATISTICS};
    size_t width = step->kind == WIRE_STEP_DRAW ? COUNT_OF(of_draw) : 1;
    if (step->statistics + step->views * width > placing->batch->values.count)
        return;
    /* A driver may spread the counts over the views, or give them all to the first. */
    const uint64_t *values = placing->batch->values.items + step->statistics;
    for (size_t i = 0; i < width; i++) {
        uint64_t sum = 0;
        for (size_t view = 0; view < step->views; view++)
            sum += values[view * width + i];
        args->items[args->count++] = model_int_arg(
            placing->model, width > 1 ? of_draw[i] : "compute_invocations", (int64_t)sum);
    }
}

/* From `ts` to the queue's latest time. */
static void store_work(struct placing *placing, const struct work_type *type, struct event_ref call,
                       int64_t ts, struct work_args *args)
{
    struct vulkan_queue *queue = placing->queue;
    add_number(placing, args, "barriers", queue->barriers);
    struct event_ref work = stream_add_work(
        queue->stream, type,
        (struct event){
            .ts = ts, .dur = queue->now - ts, .args = args->items, .arg_count = args->count});
    model_link(placing->model, LINK_LAUNCH, call.id, call.ts, work.id, ts);
    bool follows_last = queue->barriers;
    vec_each (cause, &queue->causes) {
        ending_link(placing->model, *cause, (struct waiter){LINK_EVENT_WAIT, work.id, ts});
        follows_last &= (*cause)->last.id != queue->last_work.id;
        ending_release(*cause);
    }
    if (follows_last)
        model_link(placing->model, LINK_EVENT_WAIT, queue->last_work.id, queue->last_work.end,
                   work.id, ts);
    queue->causes.count = queue->barriers = 0;
    queue->last_work = work;
    queue->pass.has_work = true;
}

static void describe_copy(const struct placing *placing, const struct planned_step *step,
                          struct work_type *type, struct work_args *args)
{
    const char *texts = placing->batch->texts.items;
    type->from = step->wire.flags & WIRE_STEP_FROM_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
    type->to = step->wire.flags & WIRE_STEP_TO_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
    add_number(placing, args, "bytes", step->wire.copy.bytes);
    if (step->from_name)
        args->items[args->count++] =
            model_text_arg(placing->model, "src_name", texts + step->from_name);
    if (step->to_name)
        args->items[args->count++] =
            model_text_arg(placing->model, "dst_name", texts + step->to_name);
}

void pieces_add(struct placing *placing, const struct planned_step *step)
{
    static const enum event_kind kinds[] = {KIND_DRAW, KIND_KERNEL, KIND_MEMCPY, KIND_MEMSET};
    static const char *const axes[] = {"grid_x", "grid_y", "grid_z"};
    const struct wire_vulkan_step *wire = &step->wire;
    int64_t start = pieces_time(placing, wire->start), end = pieces_time(placing, wire->end);
    if (start == NO_TIME || end == NO_TIME) {
        pieces_count_loss(placing, MAX(wire->start, wire->end) == WIRE_VULKAN_NO_VALUE);
        return;
    }
    struct work_type type = {kinds[wire->kind],
                             step->name ? placing->batch->texts.items + step->name : NULL};
    struct work_args args = {.count = 0};
    add_number(placing, &args, "correlation", placing->batch->correlation);
    add_number(placing, &args, "pipeline", wire->pipeline);
    add_number(placing, &args, "actions", wire->count);
    if (wire->kind == WIRE_STEP_COPY || wire->kind == WIRE_STEP_FILL)
        describe_copy(placing, step, &type, &args);
    else
        add_statistics(placing, wire, &args);
    for (size_t axis = 0; wire->kind == WIRE_STEP_DISPATCH && axis < COUNT_OF(axes); axis++)
        add_number(placing, &args, axes[axis], wire->grid[axis]);
    scopes_reach(placing->queue, start);
    scopes_reach(placing->queue, end);
    store_work(placing, &type, placing->batch->call, start, &args);
}

void pieces_add_pass(struct placing *placing, const struct open_scope *scope)
{
    const struct open_pass *pass = &placing->queue->pass;
    struct work_args args = {.count = 0};
    add_number(placing, &args, "correlation", placing->batch->correlation);
    add_number(placing, &args, "pipeline", pass->pipeline);
    args.items[args.count++] = model_int_arg(placing->model, "actions", pass->draws);
    add_number(placing, &args, "width", pass->begin.object.width);
    add_number(placing, &args, "height", pass->begin.object.height);
    store_work(placing, &(struct work_type){KIND_DRAW, scope->name}, placing->batch->call,
               scope->ts, &args);
}
