#include "record/host_records.h"

#include "model/open_spans.h"
#include "record/capture/switches.h"
#include "record/cuda/records.h"
#include "record/deferred.h"
#include "record/os_calls.h"
#include "record/problems.h"
#include "record/python/calls.h"
#include "record/python/gil.h"

static void begin_thread(struct process *process, struct ring_reader *ring,
                         const struct parsed *record)
{
    int64_t tid = (int64_t)record->body.thread.tid;
    ring->in_handler = record->head.flags & WIRE_IN_HANDLER;
    ring->thread =
        ring->in_handler ? process_thread(process, tid) : process_begin_thread(process, tid);
    task_set_name(ring->thread->task, record->name, false);
    os_begin_thread(ring->thread, record);
}

static void end_thread(struct process *process, struct ring_reader *ring,
                       const struct parsed *record)
{
    struct thread *thread = ring->thread;
    task_set_name(thread->task, record->name, false);
    ring->thread = NULL;
    if (ring->in_handler)
        return;
    os_end_thread(process, thread, record->ts, record->body.thread.handle, ROW_UNFINISHED);
    gil_end_thread(thread, record->ts, ROW_UNFINISHED);
    python_end_calls(process, thread, record->ts, ROW_UNFINISHED);
}

static bool declare_channel(struct process *process, const struct ring_reader *ring,
                            const struct parsed *record)
{
    static const enum event_kind kinds[WIRE_SOURCE_COUNT] = {
        [WIRE_SOURCE_NVTX] = KIND_RANGE,    [WIRE_SOURCE_OPENCL] = KIND_API,
        [WIRE_SOURCE_CUDA] = KIND_API,      [WIRE_SOURCE_BLAS] = KIND_LIBRARY,
        [WIRE_SOURCE_DNN] = KIND_LIBRARY,   [WIRE_SOURCE_VIDEO] = KIND_LIBRARY,
        [WIRE_SOURCE_OPENACC] = KIND_RANGE, [WIRE_SOURCE_VULKAN] = KIND_API,
        [WIRE_SOURCE_MPI] = KIND_LIBRARY,   [WIRE_SOURCE_NCCL] = KIND_LIBRARY,
        [WIRE_SOURCE_OPENMP] = KIND_LIBRARY};
    if (record->body.channel.source >= WIRE_SOURCE_COUNT)
        return false;
    enum wire_source source = (enum wire_source)record->body.channel.source;
    source = source == WIRE_SOURCE_NVTX ? wire_source_of_domain(record->name) : source;
    vec_extend(&ring->thread->channels[ring->in_handler], record->head.channel + 1);
    struct channel *channel = &ring->thread->channels[ring->in_handler].items[record->head.channel];
    channel->scope = labels_scope(&process->recording->labels, source, record->name);
    channel->kind = kinds[source];
    channel->is_lower = record->body.channel.is_lower;
    return true;
}

static void add_stall(struct process *process, struct thread *thread, const struct parsed *record)
{
    struct model *model = process->recording->model;
    int64_t began = timebase_convert(&process->recording->timebase, record->body.value.value);
    struct event stall = {
        .track = task_overhead_row(thread->task),
        .label = model_label(model, (struct label){.name = "buffer full", .source = "probe"}),
        .kind = KIND_OVERHEAD,
        .ts = MIN(began, record->ts),
        .dur = MAX(record->ts - began, 0),
    };
    model_span(model, &stall);
    model_diagnose(
        model,
        DIAGNOSTIC(NOTE, "probe", "buffer_wait", .count = 1, .track = thread->task->track,
                   .bearing = BEARS_ON_ITS_MOMENT, .timed = true, .ts = stall.ts, .dur = stall.dur),
        "a thread waited for the recorder and lost nothing; --on-full drop drops instead");
}

static void set_counter(struct process *process, const struct parsed *record)
{
    struct model *model = process->recording->model;
    bool is_new;
    uint32_t index =
        interner_add(&process->counter_names, record->name, strlen(record->name), &is_new);
    if (is_new) {
        uint32_t track = model_add_counter(model, process->track, record->name, NULL);
        *vec_push(&process->counter_tracks) = track;
    }
    model_counter(model, process->counter_tracks.items[index], record->ts,
                  bits_double((int64_t)record->body.value.value));
}

/* All of an event but its track. */
static struct event read_event(struct process *process, const struct channel *channel,
                               const struct parsed *record, struct parsed_args *args)
{
    parsed_read_args(record, process->recording, args);
    return (struct event){
        .label = labels_find(&process->recording->labels, &channel->scope, record->name,
                             record->head.name_units, args->color),
        .kind = args->kind ? args->kind : channel->kind,
        .ts = record->ts,
        .args = args->items,
        .arg_count = args->count,
    };
}

static void begin_span(struct process *process, const struct ring_reader *ring,
                       struct channel *channel, const struct parsed *record)
{
    struct parsed_args args;
    struct event event = read_event(process, channel, record, &args);
    struct nest *nest = channel_nest(process, ring, channel);
    bool was_held = record->head.flags & WIRE_CLIPPED;
    nest_begin(nest, was_held ? switches_time_of_held(process, event.ts) : event.ts, event.label,
               event.kind, was_held ? ROW_CLIPPED : 0);
    if (channel->scope.source == WIRE_SOURCE_OPENMP && args.count)
        vec_last(&nest->open).stack =
            stacks_add_place(process->image, event.ts, (uint64_t)args.items[0].value);
    else
        nest_add_args(nest, args.items, args.count);
}

static void end_span(struct process *process, struct channel *channel, const struct parsed *record)
{
    if (!channel->nest || !channel->nest->open.count) {
        problem_report(process, process->track, WIRE_UNBALANCED_POP, record);
        return;
    }
    struct parsed_args args;
    parsed_read_args(record, process->recording, &args);
    nest_add_args(channel->nest, args.items, args.count);
    channel->last_ended = nest_end(channel->nest, record->ts, 0);
}

static void start_range(struct process *process, const struct ring_reader *ring,
                        struct channel *channel, const struct parsed *record)
{
    struct model *model = process->recording->model;
    struct parsed_args args;
    struct event event = read_event(process, channel, record, &args);
    event.track = channel_detached_track(process, ring->thread, channel);
    event.flags = ROW_DETACHED;
    struct open_span *displaced =
        map_put(&process->started_ranges, record->body.value.value, span_start(model, &event));
    if (displaced)
        span_stop(model, displaced, record->ts, ROW_UNFINISHED);
}

bool host_stop_range(struct process *process, const struct parsed *record)
{
    struct open_span *span = map_remove(&process->started_ranges, record->body.value.value);
    if (span)
        span_stop(process->recording->model, span, record->ts, 0);
    return span;
}

static void add_mark(struct process *process, const struct ring_reader *ring,
                     struct channel *channel, const struct parsed *record)
{
    struct parsed_args args;
    struct event event = read_event(process, channel, record, &args);
    event.track = channel_nest(process, ring, channel)->track;
    event.kind = args.kind ? args.kind : KIND_MARK;
    model_instant(process->recording->model, &event);
}

static void add_resource_name(struct process *process, const struct channel *channel,
                              const struct parsed *record)
{
    static const char *const kinds[WIRE_OBJECT_KIND_COUNT] = {
        "other", "thread", "device", "context", "stream", "memory", "event", "program", "sampler"};
    struct model *model = process->recording->model;
    if (!process->resource_track)
        process->resource_track =
            model_add_named_track(model, process->track, "resources", "Named resources", 0);
    struct parsed_args args;
    struct event event = read_event(process, channel, record, &args);
    args.items[args.count++] = model_int_arg(model, "address", (int64_t)record->body.object.handle);
    args.items[args.count++] = model_text_arg(model, "resource", kinds[record->body.object.kind]);
    event.arg_count = args.count;
    event.track = process->resource_track;
    event.kind = KIND_RESOURCE;
    model_instant(model, &event);
}

static struct nested_span *innermost_span(const struct channel *channel)
{
    return channel->nest && channel->nest->open.count ? &vec_last(&channel->nest->open) : NULL;
}

static struct event_ref cause_of(const struct channel *channel, const struct parsed *record)
{
    const struct nested_span *open =
        record->head.flags & WIRE_IN_CALL ? innermost_span(channel) : NULL;
    if (record->head.flags & WIRE_HAS_CALL)
        return channel->last_ended;
    return (struct event_ref){open ? open->id : 0, open ? open->ts : record->ts, record->ts};
}

static bool take_stack(struct process *process, struct ring_reader *ring,
                       const struct parsed *record)
{
    const struct wire_stack *stack = &record->body.stack;
    if (stack->use >= WIRE_STACK_USE_COUNT)
        return false;
    enum wire_stack_use use = (enum wire_stack_use)stack->use;
    if (use == WIRE_STACK_OF_SAMPLE)
        python_watch_catch_up(process->image, record->ts);
    stacks_note_unloads(process->image, stack->unloads, record->ts);
    stacks_walk_probe(process->image, record->ts, stack, record->args,
                      process->segment->unloads <= stack->unloads);
    stacks_mix(process->recording, use == WIRE_STACK_OF_SAMPLE ? NULL : ring->python_stack);
    free(ring->python_stack);
    ring->python_stack = NULL;
    if (use == WIRE_STACK_OF_SAMPLE) {
        stacks_add_sample(ring->thread->task, record->ts, (int64_t)stack->weight, false);
    } else if (use == WIRE_STACK_OF_OS_CALL || use == WIRE_STACK_OF_ALLOCATION) {
        ring->stack = stacks_add(process->recording, use);
    } else if (record->head.channel < ring->thread->channels[ring->in_handler].count) {
        struct nested_span *call =
            innermost_span(&ring->thread->channels[ring->in_handler].items[record->head.channel]);
        if (call && record->ts - call->ts >= process->recording->options->stack_thresholds[use])
            call->stack = stacks_add(process->recording, use);
    }
    return true;
}

static bool channel_record(struct process *process, struct ring_reader *ring,
                           struct channel *channel, const struct parsed *record, struct view bytes)
{
    switch (record->head.type) {
    case WIRE_BEGIN:
        begin_span(process, ring, channel, record);
        return true;
    case WIRE_END:
        end_span(process, channel, record);
        return true;
    case WIRE_START:
        start_range(process, ring, channel, record);
        return true;
    case WIRE_MARK:
        add_mark(process, ring, channel, record);
        return true;
    case WIRE_COUNTER:
        set_counter(process, record);
        return true;
    case WIRE_PROBLEM:
        if (record->body.value.value >= WIRE_PROBLEM_COUNT)
            return false;
        problem_report(process, task_track(ring->thread->task),
                       (enum wire_problem)record->body.value.value, record);
        return true;
    case WIRE_NAME:
        if (record->body.object.kind >= WIRE_OBJECT_KIND_COUNT)
            return false;
        if (record->body.object.kind != WIRE_OBJECT_THREAD)
            add_resource_name(process, channel, record);
        break;
    default:
        break;
    }
    if (cuda_record_at_once(process, ring->thread, record))
        return true;
    deferred_add(process, bytes, channel->scope.source, cause_of(channel, record), ring->stack);
    ring->stack = 0;
    return true;
}

bool host_take_record(struct process *process, struct ring_reader *ring, const char *bytes,
                      size_t size)
{
    struct parsed record;
    if (!parsed_from(&record, process->recording, bytes, size))
        return false;
    if (record.head.type == WIRE_THREAD_BEGIN) {
        begin_thread(process, ring, &record);
        return true;
    }
    if (!ring->thread)
        return record.head.type == WIRE_STALL; /* of a thread that had yet to introduce itself */

    switch (record.head.type) {
    case WIRE_THREAD_END:
        end_thread(process, ring, &record);
        return true;
    case WIRE_STACK:
        return take_stack(process, ring, &record);
    case WIRE_PYTHON_STACK:
        free(ring->python_stack);
        ring->python_stack = python_stack_unpack(&process->recording->stacks.python, record.args,
                                                 record.head.flags & WIRE_CLIPPED);
        return ring->python_stack;
    case WIRE_PYTHON_FUNCTION:
        return python_declare_function(process, ring, &record);
    case WIRE_PYTHON_CALL:
    case WIRE_PYTHON_RETURN:
        return false; /* the ring's reader has taken those of declared functions */
    case WIRE_GIL:
        return gil_record(process, ring->thread, &record);
    case WIRE_OS_CALL:
    case WIRE_OS_RETURN:
    case WIRE_OS_RELEASE:
        return os_record(process, ring, &record);
    case WIRE_CHANNEL:
        return declare_channel(process, ring, &record);
    case WIRE_RANK:
        ranks_tell(process->image, record.body.rank);
        process->image->communicates = true;
        return true;
    case WIRE_STALL:
        add_stall(process, ring->thread, &record);
        return true;
    case WIRE_STOP:
        if (!host_stop_range(process, &record))
            deferred_add(process, view_of(bytes, size), WIRE_SOURCE_NVTX, (struct event_ref){0}, 0);
        return true;
    default:
        if (record.head.channel >= ring->thread->channels[ring->in_handler].count)
            return false;
        struct channel *channel =
            &ring->thread->channels[ring->in_handler].items[record.head.channel];
        return channel->scope.number &&
               channel_record(process, ring, channel, &record, view_of(bytes, size));
    }
}
