#include "record/deferred.h"

#include "record/device_records.h"
#include "record/host_records.h"

struct deferred {
    uint64_t ticks;
    size_t arrival;
    enum wire_source source;
    struct event_ref call;
    uint32_t stack;
    size_t size;
    char bytes[];
};

void deferred_add(struct process *process, struct view bytes, enum wire_source source,
                  struct event_ref call, uint32_t stack)
{
    struct deferred *deferred = xmalloc(sizeof *deferred + bytes.size);
    *deferred = (struct deferred){0, process->deferred.count, source, call, stack, bytes.size};
    memcpy(deferred->bytes, bytes.at, bytes.size);
    memcpy(&deferred->ticks, bytes.at + offsetof(struct wire_head, ticks), sizeof deferred->ticks);
    *vec_push(&process->deferred) = deferred;
}

static int compare_stamps(const void *left, const void *right)
{
    const struct deferred *a = *(struct deferred *const *)left;
    const struct deferred *b = *(struct deferred *const *)right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->arrival, b->arrival);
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
    } else {
        device_record(process, &record, deferred->source, deferred->call);
    }
}

void deferred_run(struct process *process, uint64_t horizon_ticks)
{
    vec_sort(&process->deferred, compare_stamps);
    size_t kept = 0;
    vec_each (each, &process->deferred) {
        struct deferred *deferred = *each;
        if (deferred->ticks <= horizon_ticks) {
            run(process, deferred);
            free(deferred);
        } else {
            deferred->arrival = kept;
            process->deferred.items[kept++] = deferred;
        }
    }
    process->deferred.count = kept;
}
