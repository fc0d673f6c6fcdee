#include "record/cuda/records.h"

#include "record/cuda/calls.h"
#include "record/cuda/memory.h"
#include "record/cuda/objects.h"
#include "record/cuda/order.h"
#include "record/cuda/pc_samples.h"
#include "record/cuda/work.h"

static struct cuda *cuda_of(struct process *process)
{
    if (!process->cuda) {
        process->cuda = NEW(struct cuda);
        process->cuda->process = process;
        process->cuda->model = process->recording->model;
        process->cuda->clock_offset = -process->recording->timebase.origin_raw_ns;
    }
    return process->cuda;
}

static void start(struct cuda *cuda, const struct wire_cuda_fact *fact, int64_t ts)
{
    /* CUPTI's clock is ours, unless a time namespace has moved it. */
    int64_t offset = wrapping_sub(ts, (int64_t)fact->value);
    if ((uint64_t)wrapping_sub(offset, cuda->clock_offset) + NS_PER_S / 2 > NS_PER_S)
        cuda->clock_offset = offset;
    cuda->times_events =
        fact->subject >= CUPTI_ABI_FIRST_TIMING_EVENTS && fact->subject < CUPTI_ABI_FIRST_OF_13;
    model_set_meta(cuda->model, "cupti_version", "%u", (uint32_t)fact->subject);
}

static void begin_call(struct cuda *cuda, const struct parsed *record, struct event_ref span,
                       uint32_t stack)
{
    const struct wire_cuda_fact *fact = &record->body.cuda_fact;
    if (fact->value >= WIRE_CUDA_ROLE_COUNT)
        return;
    struct cuda_call *call =
        cuda_add_call(cuda, (uint32_t)fact->subject, (enum wire_cuda_role)fact->value, span);
    if (call->role == WIRE_CUDA_ALLOCATES) {
        call->allocation.name = interner_keep(&cuda->call_names, record->name);
        call->allocation.stack = stack;
    }
}

static void end_call(struct cuda *cuda, const struct parsed *record)
{
    const struct wire_cuda_fact *fact = &record->body.cuda_fact;
    struct cuda_call *call = cuda_find_call(cuda, (uint32_t)fact->subject);
    if (!call)
        return;
    call->has_returned = true;
    call->heard_at = record->ts;
    call->needs_no_records |= fact->topic == WIRE_CUDA_NO_WORK;
    if (fact->topic == WIRE_CUDA_DEVICE_REFUSAL || fact->topic == WIRE_CUDA_PINNED_REFUSAL)
        cuda_add_refusal(cuda, call,
                         fact->topic == WIRE_CUDA_PINNED_REFUSAL ? POOL_PINNED : POOL_DEVICE,
                         fact->value, record->ts);
}

static void put_id(struct map *ids, const struct wire_cuda_fact *fact)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    map_put(ids, fact->subject, (void *)((uintptr_t)(uint32_t)fact->value + 1));
}

static void take_fact(struct cuda *cuda, const struct parsed *record, struct event_ref span,
                      uint32_t stack)
{
    const struct wire_cuda_fact *fact = &record->body.cuda_fact;
    struct cuda_call *call;
    switch (fact->topic) {
    case WIRE_CUDA_CALL:
        begin_call(cuda, record, span, stack);
        break;
    case WIRE_CUDA_RETURN:
        if ((call = cuda_find_call(cuda, (uint32_t)fact->subject)))
            call->span.end = span.end;
        end_call(cuda, record);
        break;
    case WIRE_CUDA_NO_WORK:
    case WIRE_CUDA_DEVICE_REFUSAL:
    case WIRE_CUDA_PINNED_REFUSAL:
        end_call(cuda, record);
        break;
    case WIRE_CUDA_START:
        start(cuda, fact, record->ts);
        break;
    case WIRE_CUDA_END:
        cuda->has_ended = true;
        break;
    case WIRE_CUDA_DROPPED:
        cuda->has_dropped = true;
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "device_records_dropped",
                                       .bearing = BEARS_ON_JUST_BEFORE, .timed = true,
                                       .ts = record->ts,
                                       .count = (int64_t)MIN(fact->subject, INT32_MAX)),
                       "CUPTI dropped records, for want of memory");
        break;
    case WIRE_CUDA_CONTEXT:
        put_id(&cuda->context_ids, fact);
        break;
    case WIRE_CUDA_STREAM:
        put_id(&cuda->stream_ids, fact);
        break;
    case WIRE_CUDA_EXECUTABLE:
        put_id(&cuda->graphs, fact);
        break;
    case WIRE_CUDA_CLONED_NODE:
        cuda_clone_node(cuda, fact->subject, fact->value);
        break;
    case WIRE_CUDA_RIVAL_REFUSED:
        cuda->has_refused_rival = true;
        break;
    case WIRE_CUDA_RIVAL_TOOK_RECORDS:
        cuda->has_lost_records_to_rival = true;
        break;
    default:
        cuda_note_sampling(cuda, record);
    }
}

static void take_order(struct cuda *cuda, uint32_t correlation, enum cuda_order order,
                       const struct cupti_event *place, int64_t now)
{
    struct cuda_call *call = cuda_hear_of_call(cuda, correlation, now);
    if (!call || call->role != WIRE_CUDA_ORDERS || order > ORDER_RECORD_EVENT)
        return;
    call->order = (uint8_t)order;
    call->stream = cuda_stream(cuda, place->contextId, place->streamId);
    call->event = place->eventId;
}

static void take_wait(struct cuda *cuda, const struct cupti_wait *wait, size_t size, int64_t now)
{
    /* During a graph's capture, a stream waits for an event that was never really recorded. */
    bool is_captured =
        size >= sizeof *wait && !wait->cudaEventSyncId && wait->type == ORDER_STREAM_WAITS_EVENT;
    if (cuda->times_events && wait->type == ORDER_STREAM_WAITS_EVENT) {
        cuda->times_events = false;
        model_diagnose(
            CUDA_DIAGNOSTIC(cuda, NOTE, "events_timed", .count = 1),
            "CUPTI 12.8 and 12.9 time each event on the device, which may hold up other "
            "streams; leave sync-activity out of --cuda-trace-set to see them undisturbed");
    }
    struct cupti_event place = {.contextId = wait->contextId, wait->streamId, wait->cudaEventId};
    take_order(cuda, wait->correlationId,
               is_captured || wait->type > ORDER_HOST_WAITS_CONTEXT ? ORDER_NONE
                                                                    : (enum cuda_order)wait->type,
               &place, now);
}

static void take_stream(struct cuda *cuda, const struct cupti_stream *record)
{
    struct cuda_stream *stream = cuda_stream(cuda, record->contextId, record->streamId);
    uint16_t kind = (uint16_t)record->flag;
    stream->is_non_blocking = kind == CUPTI_ABI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING;
    if (kind == CUPTI_ABI_ACTIVITY_STREAM_CREATE_FLAG_NULL)
        stream->context->legacy = stream;
}

/* Some of it is the driver's own work, which the program would have had untraced too. */
static void take_overhead(struct cuda *cuda, const struct cupti_overhead *record)
{
    static const struct {
        const char *name;
        bool is_of_driver;
    } causes[] = {{"JIT compilation", true},       {"CUPTI flush"},
                  {"CUPTI instrumentation"},       {"CUPTI resource"},
                  {"module loading", true},        {"lazy function loading", true},
                  {"command buffer full", true},   {"CUPTI buffer request"},
                  {"CUPTI unified memory set-up"}, {"CUPTI overhead"}};
    size_t cause = record->overheadKind ? MIN(record->overheadKind >> 16, COUNT_OF(causes) - 1)
                                        : COUNT_OF(causes) - 1;
    if (!record->start || record->end < record->start)
        return;
    bool is_of_thread = record->objectKind == CUPTI_ABI_ACTIVITY_OBJECT_THREAD;
    struct task *task = image_task(cuda->process->image,
                                   is_of_thread ? record->objectId.threadId : cuda->process->pid);
    bool is_of_driver = causes[cause].is_of_driver;
    model_span(cuda->model,
               &(struct event){is_of_driver ? task_row(task, &task->driver_track, "driver_work",
                                                       "CUDA driver's work")
                                            : task_overhead_row(task),
                               model_label(cuda->model, (struct label){causes[cause].name, "cuda"}),
                               .kind = is_of_driver ? KIND_OTHER : KIND_OVERHEAD,
                               .ts = cuda_time(cuda, record->start),
                               .dur = (int64_t)MIN(record->end - record->start, INT64_MAX)});
}

static void take_activity(struct cuda *cuda, const struct parsed *parsed)
{
    union cupti_record record;
    size_t size = MIN(MIN(parsed->body.cuda_activity.size, parsed->args.size), sizeof record);
    if (size == sizeof record) { /* a copy of a constant size is several times faster */
        memcpy(&record, parsed->args.at, sizeof record);
    } else {
        memset(&record, 0, sizeof record);
        if (size)
            memcpy(&record, parsed->args.at, size);
    }
    switch (record.kind) {
    case CUPTI_ABI_ACTIVITY_KIND_DEVICE:
        cuda_describe_device(cuda, &record.device, parsed->name);
        break;
    case CUPTI_ABI_ACTIVITY_KIND_CONTEXT:
        take_stream(cuda,
                    &(struct cupti_stream){0, record.context.contextId, record.context.nullStreamId,
                                           .flag = CUPTI_ABI_ACTIVITY_STREAM_CREATE_FLAG_NULL});
        break;
    case CUPTI_ABI_ACTIVITY_KIND_STREAM:
        take_stream(cuda, &record.stream);
        break;
    case CUPTI_ABI_ACTIVITY_KIND_CUDA_EVENT:
        take_order(cuda, record.event.correlationId, ORDER_RECORD_EVENT, &record.event, parsed->ts);
        break;
    case CUPTI_ABI_ACTIVITY_KIND_SYNCHRONIZATION:
        take_wait(cuda, &record.wait, size, parsed->ts);
        break;
    case CUPTI_ABI_ACTIVITY_KIND_OVERHEAD:
        take_overhead(cuda, &record.overhead);
        break;
    case WIRE_CUDA_PC_BATCH:
        cuda_add_pc_samples(cuda, parsed);
        break;
    default:
        cuda_add_work(cuda, &record, parsed->name, parsed->ts);
        cuda_add_memory_record(cuda, &record, parsed->name, parsed->ts);
    }
}

void cuda_record(struct process *process, const struct parsed *record, struct event_ref call,
                 uint32_t stack)
{
    if (record->head.type == WIRE_CUDA_ACTIVITY)
        take_activity(cuda_of(process), record);
    else if (record->head.type == WIRE_CUDA_FACT)
        take_fact(cuda_of(process), record, call, stack);
    else if (record->head.type == WIRE_NAME)
        cuda_name_object(cuda_of(process), &record->body.object, record->name);
}

bool cuda_record_at_once(struct process *process, const struct thread *thread,
                         const struct parsed *record)
{
    if (record->head.type != WIRE_CUDA_FACT || record->body.cuda_fact.topic != WIRE_CUDA_NODE)
        return false;
    cuda_capture_node(cuda_of(process), record->body.cuda_fact.subject, thread);
    return true;
}

void cuda_advance(struct process *process, int64_t now)
{
    if (!process->cuda)
        return;
    cuda_store_memory_changes(process->cuda, cuda_settle_calls(process->cuda, now));
    cuda_pc_samples_advance(process->cuda, now);
}

bool cuda_awaits_work(const struct process *process, int64_t from, int64_t until)
{
    const struct call_queue *queue = process->cuda ? &process->cuda->unsettled : NULL;
    for (const struct cuda_call *call = queue && queue->count ? queue->first : NULL;
         call && call->span.ts < until; call = call->next)
        if (call->span.ts >= from && !call->has_records && !call->needs_no_records)
            return true;
    return false;
}

/* One that took the records says so through the launches that lack them. */
static void tell_of_rival(struct cuda *cuda)
{
    if (cuda->has_refused_rival && !cuda->has_lost_records_to_rival)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, WARNING, "cupti_refused_tool", .count = 1),
                       "torch.profiler or a like tool in the program saw no device work, as CUPTI "
                       "serves one tool and Tutti came first; to use it, leave cuda out of -t");
}

void cuda_finish(struct process *process)
{
    struct cuda *cuda = process->cuda;
    if (!cuda)
        return;
    cuda_calls_finish(cuda);
    tell_of_rival(cuda);
    cuda_pc_samples_finish(cuda);
    cuda_store_memory_changes(cuda, INT64_MAX);
    cuda_memory_free(cuda);
    cuda_order_free(cuda);
    cuda_work_free(cuda);
    cuda_objects_free(cuda);
    free(cuda);
    process->cuda = NULL;
}
