#include "record/cuda/order.h"

enum { MOST_EVENTS = 1 << 18, MOST_CAUSES = 64 };

static void add_cause(struct causes *causes, struct event_ref cause)
{
    vec_each (known, causes)
        if (known->id == cause.id)
            return;
    if (causes->count == MOST_CAUSES)
        memmove(causes->items, causes->items + 1, --causes->count * sizeof cause);
    if (cause.id)
        *vec_push(causes) = cause;
}

/* A stream may be of another kind than it seemed, so the times have the last word. */
static void link_implied(struct cuda *cuda, struct event_ref cause, struct event_ref work,
                         uint64_t *last_linked)
{
    if (cause.id != *last_linked && cause.end <= work.ts)
        model_link(cuda->model, LINK_EVENT_WAIT, cause.id, cause.end, work.id, work.ts);
    *last_linked = cause.id;
}

/* Work in the legacy stream waits for all blocking streams, and theirs waits for it. */
static void follow_legacy_stream(struct cuda *cuda, struct cuda_stream *stream,
                                 struct event_ref work)
{
    struct cuda_stream *legacy = stream->context->legacy;
    if (stream == legacy) {
        vec_each (other, &stream->context->busy)
            if (*other != legacy && !(*other)->is_non_blocking)
                link_implied(cuda, (*other)->last, work, &(*other)->followed_by_legacy);
    } else if (legacy && legacy->is_busy && !stream->is_non_blocking) {
        link_implied(cuda, legacy->last, work, &stream->legacy_followed);
    }
}

static void enqueue_work(struct cuda *cuda, struct cuda_stream *stream,
                         const struct cuda_call *call)
{
    vec_each (cause, &stream->awaited)
        if (cause->id != stream->last.id)
            model_link(cuda->model, LINK_EVENT_WAIT, cause->id, cause->end, call->first.id,
                       call->first.ts);
    stream->awaited.count = 0;
    follow_legacy_stream(cuda, stream, call->first);
    stream->last = call->last;
    if (!stream->is_busy)
        *vec_push(&stream->context->busy) = stream;
    stream->is_busy = true;
}

static void link_children(struct cuda *cuda, const struct cuda_call *call)
{
    struct map by_grid = {0};
    vec_each (child, &call->extras->children)
        map_put(&by_grid, (uint64_t)child->grid, child);
    vec_each (child, &call->extras->children) {
        const struct child_kernel *parent = map_get(&by_grid, (uint64_t)child->parent_grid);
        struct event_ref cause = parent ? parent->work : call->first;
        model_link(cuda->model, LINK_PARENT, cause.id, cause.ts, child->work.id, child->work.ts);
    }
    map_free(&by_grid, NULL);
}

static void link_wait(struct cuda *cuda, struct event_ref work, const struct cuda_call *call)
{
    if (call->has_returned)
        model_link(cuda->model, LINK_SYNC, work.id, work.end, call->span.id, call->span.end);
}

static void await_stream(struct cuda *cuda, struct cuda_stream *stream,
                         const struct cuda_call *call)
{
    if (stream->last.id != stream->last_synchronized)
        link_wait(cuda, stream->last, call);
    stream->last_synchronized = stream->last.id;
}

static void await_context(struct cuda *cuda, struct cuda_context *context,
                          const struct cuda_call *call)
{
    uint64_t previous = 0; /* the streams of one graph share their last work */
    vec_each (each, &context->busy) {
        struct cuda_stream *stream = *each;
        if (stream->last.id == previous)
            stream->last_synchronized = previous;
        await_stream(cuda, stream, call);
        previous = stream->last.id;
        stream->is_busy = false;
    }
    context->busy.count = 0;
}

static void free_causes(void *causes)
{
    vec_free((struct causes *)causes);
    free(causes);
}

/* An event stands for its stream's last work, and for what the stream has been told to await. */
static void record_event(struct cuda *cuda, const struct cuda_call *call)
{
    struct causes *event = map_get(&cuda->events, call->event);
    if (!event && cuda->events.count == MOST_EVENTS) {
        /* Ids only grow, and programs that make this many use each event at once. */
        struct map recent = {0};
        map_each (slot, &cuda->events) {
            if (call->event - (uint32_t)slot->key < MOST_EVENTS / 2)
                map_put(&recent, slot->key, slot->value);
            else
                free_causes(slot->value);
        }
        map_free(&cuda->events, NULL);
        cuda->events = recent;
    }
    if (!event)
        map_put(&cuda->events, call->event, event = NEW(struct causes));
    event->count = 0;
    add_cause(event, call->stream->last);
    vec_each (cause, &call->stream->awaited)
        add_cause(event, *cause);
}

static void apply_wait(struct cuda *cuda, const struct cuda_call *call)
{
    static const struct causes none;
    const struct causes *event = map_get(&cuda->events, call->event);
    vec_each (cause, event ? event : &none) {
        if (call->order == ORDER_STREAM_WAITS_EVENT)
            add_cause(&call->stream->awaited, *cause);
        else
            link_wait(cuda, *cause, call);
    }
}

void cuda_apply_order(struct cuda *cuda, const struct cuda_call *call)
{
    if (call->role == WIRE_CUDA_ALLOCATES || !call->stream)
        return;
    if (call->first.id)
        enqueue_work(cuda, call->stream, call);
    if (call->extras) {
        vec_each (stream, &call->extras->streams)
            enqueue_work(cuda, *stream, call);
        link_children(cuda, call);
    }
    if (call->order == ORDER_RECORD_EVENT)
        record_event(cuda, call);
    else if (call->order == ORDER_STREAM_WAITS_EVENT || call->order == ORDER_HOST_WAITS_EVENT)
        apply_wait(cuda, call);
    else if (call->order == ORDER_HOST_WAITS_CONTEXT)
        await_context(cuda, call->stream->context, call);
    else if (call->order == ORDER_HOST_WAITS_STREAM ||
             (call->order == ORDER_HOST_WAITS_OWN_WORK && call->last.end <= call->span.end))
        await_stream(cuda, call->stream, call);
}

void cuda_order_free(struct cuda *cuda)
{
    map_free(&cuda->events, free_causes);
}
