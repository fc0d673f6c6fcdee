#include "record/deferred.h"

#include "record/capture/switches.h"
#include "record/cuda/records.h"
#include "record/device_records.h"
#include "record/host_records.h"
#include "record/nccl.h"
#include "record/problems.h"
#include "record/vulkan/pipelines.h"
#include "record/vulkan/records.h"

/* Its record follows. */
struct deferred {
    enum wire_source source;
    uint32_t stack;
    struct event_ref call;
    size_t size;
    char bytes[];
};

static void enqueue(struct deferred_queue *queue, struct deferred head, const char *bytes)
{
    struct deferred_place *place = vec_push(&queue->places);
    memcpy(&place->ticks, bytes + offsetof(struct wire_head, ticks), sizeof place->ticks);
    place->offset = queue->bytes.count;
    buffer_add(&queue->bytes, &head, sizeof head);
    buffer_add(&queue->bytes, bytes, head.size);
}

void deferred_add(struct process *process, struct view bytes, enum wire_source source,
                  struct event_ref call, uint32_t stack)
{
    enqueue(&process->deferred, (struct deferred){source, stack, call, bytes.size}, bytes.at);
}

static size_t end_of_run(const struct deferred_place *places, size_t at, size_t count)
{
    while (++at < count && places[at - 1].ticks <= places[at].ticks)
        ;
    return MIN(at, count);
}

/* Each ring gives its records in order, so there are few runs to merge. */
void deferred_sort(struct deferred_place *places, size_t count)
{
    VEC(struct deferred_place) left = {0};
    while (end_of_run(places, 0, count) < count)
        for (size_t at = 0, right; (right = end_of_run(places, at, count)) < count;) {
            size_t end = end_of_run(places, right, count), left_count = right - at;
            vec_reserve(&left, left_count);
            memcpy(left.items, places + at, left_count * sizeof *places);
            for (size_t i = 0; i < left_count; at++)
                places[at] = right < end && places[right].ticks < left.items[i].ticks
                                 ? places[right++]
                                 : left.items[i++];
            at = end;
        }
    vec_free(&left);
}

static void change_memory(struct process *process, const struct parsed *record,
                          const struct deferred *deferred)
{
    const struct wire_allocation *body = &record->body.allocation;
    struct memory_change change = {record->name,    wire_source_name(deferred->source),
                                   deferred->call,  record->ts,
                                   deferred->stack, body->handle};
    enum memory_pool pool = body->memory == WIRE_MEMORY_PINNED ? POOL_PINNED : POOL_DEVICE;
    if (body->change == WIRE_ALLOCATED)
        memory_allocate(&process->memory, &change, pool, body->size);
    else if (body->change == WIRE_REFUSED)
        memory_refuse(&process->memory, &change, pool, body->size);
    else
        memory_release(&process->memory, &change);
}

static void run(struct process *process, const struct deferred *deferred)
{
    struct parsed record;
    if (!parsed_from(&record, process->recording, deferred->bytes, deferred->size))
        return;
    if (record.head.type == WIRE_STOP) {
        if (!host_stop_range(process, &record))
            problem_report(process, process->track, WIRE_UNBALANCED_END, &record);
    } else if (record.head.type == WIRE_NAME && record.body.object.kind == WIRE_OBJECT_THREAD) {
        task_set_name(image_task(process->image, (int64_t)record.body.object.handle), record.name,
                      true);
    } else if (record.head.type == WIRE_GATE) {
        switches_hear(process, &record);
    } else if (record.head.type == WIRE_ALLOCATION) {
        change_memory(process, &record, deferred);
    } else if (record.head.type == WIRE_VULKAN || record.head.type == WIRE_VULKAN_VALUES) {
        vulkan_record(process, &record, deferred->call);
    } else if (record.head.type == WIRE_NCCL) {
        nccl_record(process, &record);
    } else if (record.head.type == WIRE_PIPELINE) {
        pipeline_record(process, &record, deferred->call);
    } else if (deferred->source == WIRE_SOURCE_CUDA) {
        cuda_record(process, &record, deferred->call, deferred->stack);
    } else {
        if (record.head.type == WIRE_NAME) /* its handle says whose it is */
            cuda_record(process, &record, deferred->call, 0);
        device_record(process, &record, deferred->source, deferred->call);
    }
}

void deferred_run(struct process *process, uint64_t horizon_ticks)
{
    struct deferred_queue *queue = &process->deferred, later = {0};
    deferred_sort(queue->places.items, queue->places.count);
    vec_each (place, &queue->places) {
        const struct deferred *deferred = (const void *)(queue->bytes.items + place->offset);
        if (place->ticks <= horizon_ticks)
            run(process, deferred);
        else
            enqueue(&later, *deferred, deferred->bytes);
    }
    queue->places.count = queue->bytes.count = 0;
    vec_each (place, &later.places) {
        const struct deferred *deferred = (const void *)(later.bytes.items + place->offset);
        enqueue(queue, *deferred, deferred->bytes);
    }
    deferred_free(&later);
}

void deferred_free(struct deferred_queue *queue)
{
    vec_free(&queue->places);
    vec_free(&queue->bytes);
}
