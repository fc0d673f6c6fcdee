#include "record/deferred.h"

#include "record/cuda/records.h"
#include "record/device_records.h"
#include "record/host_records.h"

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

static int compare_stamps(const void *left, const void *right)
{
    const struct deferred_place *a = left, *b = right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->offset, b->offset);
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
    if (!parsed_from(&record, process->recording, view_of(deferred->bytes, deferred->size)))
        return;
    if (record.head.type == WIRE_STOP) {
        if (!host_stop_range(process, &record))
            host_report_problem(process, process->track, WIRE_UNBALANCED_END, &record);
    } else if (record.head.type == WIRE_NAME && record.body.object.kind == WIRE_OBJECT_THREAD) {
        task_set_name(image_task(process->image, (int64_t)record.body.object.handle), record.name,
                      true);
    } else if (record.head.type == WIRE_ALLOCATION) {
        change_memory(process, &record, deferred);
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
    vec_sort(&queue->places, compare_stamps);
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
