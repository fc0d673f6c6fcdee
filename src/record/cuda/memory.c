#include "record/cuda/memory.h"

#include "model/cupti_kinds.h"
#include "record/cuda/calls.h"
#include "record/cuda/objects.h"

enum change_type { ALLOCATED, RELEASED, REFUSED, POOL_RESIZED };

struct change {
    struct memory_change change; /* of a pool, only its address and time */
    enum change_type type;
    enum memory_pool pool;
    uint64_t size;
};

static bool is_earlier(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->change.ts < b->change.ts;
}

static void add_change(struct cuda *cuda, const struct cuda_call *call, struct change change)
{
    if (call && call->role == WIRE_CUDA_ALLOCATES) {
        change.change.name = call->allocation.name;
        change.change.stack = call->allocation.stack;
    }
    change.change.source = "cuda";
    change.change.call = call ? call->span : (struct event_ref){0};
    cuda->memory_changes.precedes = is_earlier;
    heap_push(&cuda->memory_changes, xmemdup(&change, sizeof change));
}

void cuda_add_refusal(struct cuda *cuda, const struct cuda_call *call, enum memory_pool pool,
                      uint64_t size, int64_t ts)
{
    add_change(cuda, call, (struct change){{"allocation", .ts = ts}, REFUSED, pool, size});
}

static void add_pool_size(struct cuda *cuda, uint64_t time, uint64_t address, uint64_t size)
{
    add_change(cuda, NULL,
               (struct change){
                   {.ts = cuda_time(cuda, time), .address = address}, POOL_RESIZED, .size = size});
}

static void add_allocation(struct cuda *cuda, const struct cupti_memory *record, const char *name,
                           int64_t now)
{
    const struct cupti_pool_state *pool = &record->memoryPoolConfig;
    bool is_made =
        record->memoryOperationType == CUPTI_ABI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    bool is_pinned = record->memoryKind == CUPTI_ABI_ACTIVITY_MEMORY_KIND_PINNED;
    /* Only a module's variables have names. */
    const char *title = *name ? "module variable" : is_made ? "allocation" : "release";
    if (record->memoryKind == CUPTI_ABI_ACTIVITY_MEMORY_KIND_PAGEABLE)
        return;
    add_change(cuda, *name ? NULL : cuda_hear_of_call(cuda, record->correlationId, now),
               (struct change){
                   {title, .ts = cuda_time(cuda, record->timestamp), .address = record->address},
                   is_made ? ALLOCATED : RELEASED,
                   is_pinned ? POOL_PINNED : POOL_DEVICE,
                   record->bytes});
    if (pool->memoryPoolType == CUPTI_ABI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL)
        add_pool_size(cuda, record->timestamp, pool->address, pool->size);
}

static void add_cpu_fault(struct cuda *cuda, struct event event)
{
    if (!cuda->fault_track)
        cuda->fault_track = model_add_named_track(cuda->model, cuda->process->track, "page_faults",
                                                  "Unified memory: CPU page faults", 0);
    event.track = cuda->fault_track;
    event.label = model_label(cuda->model, (struct label){"CPU page fault", "cuda"});
    event.kind = KIND_MARK;
    event.arg_count = 1;
    model_instant(cuda->model, &event);
}

static void add_unified(struct cuda *cuda, const struct cupti_unified *record)
{
#define IS(kind) (record->counterKind == CUPTI_ABI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##kind)
    struct recording *recording = cuda->process->recording;
    struct arg args[] = {recording_arg(recording, WIRE_KEY_address, (int64_t)record->address),
                         recording_arg(recording,
                                       IS(GPU_PAGE_FAULT) ? WIRE_KEY_faults : WIRE_KEY_bytes,
                                       (int64_t)record->value)};
    struct event event = {
        .ts = cuda_time(cuda, record->start), .args = args, .arg_count = COUNT_OF(args)};
    if (!record->start || (!IS(CPU_PAGE_FAULT_COUNT) && record->end < record->start)) {
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "device_work_untimed", .count = 1),
                       "CUPTI gave no times for a move of unified memory");
        return;
    }
    if (IS(CPU_PAGE_FAULT_COUNT)) {
        add_cpu_fault(cuda, event);
        return;
    }
    struct work_type type = {KIND_OTHER, "GPU page faults"};
    if (IS(BYTES_TRANSFER_HTOD) || IS(BYTES_TRANSFER_DTOH) || IS(BYTES_TRANSFER_DTOD))
        type = cupti_copy_kind(IS(BYTES_TRANSFER_HTOD)   ? CUPTI_MIGRATION_TO_DEVICE
                               : IS(BYTES_TRANSFER_DTOH) ? CUPTI_MIGRATION_TO_HOST
                                                         : CUPTI_MIGRATION_BETWEEN_DEVICES,
                               0, 0)
                   .type;
    else if (!IS(GPU_PAGE_FAULT))
        return;
    bool is_at_target = IS(BYTES_TRANSFER_HTOD) || IS(BYTES_TRANSFER_DTOD);
    event.dur = (int64_t)MIN(record->end - record->start, INT64_MAX);
    stream_add_work(cuda_unified_rows(cuda, is_at_target ? record->dstId : record->srcId), &type,
                    event);
}

void cuda_add_memory_record(struct cuda *cuda, const union cupti_record *record, const char *name,
                            int64_t now)
{
    const struct cupti_pool *pool = &record->pool;
    if (record->kind == CUPTI_ABI_ACTIVITY_KIND_MEMORY2)
        add_allocation(cuda, &record->memory, name, now);
    else if (record->kind == CUPTI_ABI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)
        add_unified(cuda, &record->unified);
    else if (record->kind == CUPTI_ABI_ACTIVITY_KIND_MEMORY_POOL &&
             pool->memoryPoolType == CUPTI_ABI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL)
        add_pool_size(cuda, pool->timestamp, pool->address,
                      pool->memoryPoolOperationType ==
                              CUPTI_ABI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED
                          ? 0
                          : pool->size);
}

/* What is allocated from a pool lies within this, so the two rows must not be added up. */
static void resize_pool(struct cuda *cuda, const struct change *change)
{
    uint64_t *size = map_get(&cuda->pool_sizes, change->change.address);
    if (!size)
        map_put(&cuda->pool_sizes, change->change.address, size = NEW(uint64_t));
    if (*size == change->size)
        return;
    if (!cuda->pool_track)
        cuda->pool_track =
            model_add_counter(cuda->model, cuda->process->track, "Reserved by pools", "B");
    cuda->reserved = wrapping_add(cuda->reserved, (int64_t)(change->size - *size));
    *size = change->size;
    model_counter(cuda->model, cuda->pool_track, change->change.ts, (double)cuda->reserved);
}

void cuda_store_memory_changes(struct cuda *cuda, int64_t until)
{
    struct memory_usage *usage = &cuda->process->memory;
    for (struct change *next;
         (next = heap_top(&cuda->memory_changes)) && next->change.ts <= until;) {
        heap_pop(&cuda->memory_changes);
        /* One that no call waited for may come after later ones. */
        next->change.ts = cuda->last_change = MAX(cuda->last_change, next->change.ts);
        if (next->type == ALLOCATED)
            memory_allocate(usage, &next->change, next->pool, next->size);
        else if (next->type == RELEASED)
            memory_release(usage, &next->change);
        else if (next->type == REFUSED)
            memory_refuse(usage, &next->change, next->pool, next->size);
        else
            resize_pool(cuda, next);
        free(next);
    }
}

void cuda_memory_free(struct cuda *cuda)
{
    vec_free(&cuda->memory_changes.nodes);
    interner_free(&cuda->call_names);
    map_free(&cuda->pool_sizes, free);
}
