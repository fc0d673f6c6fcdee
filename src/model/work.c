#include "model/work.h"

/* How much ended work a stream remembers, for waits that began before later work was launched. */
enum { REMEMBERED_WORK = 64 };

struct pending_link {
    struct model *model;
    struct work *cause, *effect;
    enum link_kind kind;
};

struct work {
    unsigned references;
    bool ended;
    struct event_ref event; /* once ended; none if abandoned */
    struct event_ref call;
    int64_t awaited_at; /* when a wait for its whole stream first returned */
    struct stream *stream;
    struct work_type type;
    VEC(struct pending_link) links; /* that lack this work's times */
    struct gating gating;
    VEC(struct work *) held; /* by this one, which is an unsignalled host event or is held itself */
    size_t arg_count;
    struct arg args[]; /* followed by the type's name */
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot count references. */

struct work *work_retain(struct work *work)
{
    work->references++;
    return work;
}

void work_release(struct work *work)
{
    if (work && !--work->references)
        free(work);
}

static struct work *work_create(size_t extra_bytes)
{
    struct work *work = xcalloc(1, sizeof *work + extra_bytes);
    work->references = 1;
    work->awaited_at = INT64_MAX;
    return work;
}

struct work *work_placeholder(void)
{
    struct work *work = work_create(0);
    work->gating.holds = 1;
    return work;
}

bool work_is_placeholder(const struct work *work)
{
    return !work->stream;
}

struct gating work_gating(const struct work *work)
{
    return work->gating;
}

static void follow_signal(struct work *work, struct event_ref signal)
{
    if (!signal.id)
        return;
    if (!work->gating.signal.id || signal.ts > work->gating.signal.ts)
        work->gating.signal = signal;
    work->gating.was_held |= signal.end > work->call.ts;
}

static void inherit_gating(struct work *work, struct work *dependency)
{
    follow_signal(work, dependency->gating.signal);
    if (!dependency->gating.holds || work->ended)
        return;
    work->gating.holds++;
    work->gating.was_held = true;
    *vec_push(&dependency->held) = work_retain(work);
}

/* Without recursion, since one event may hold a whole queue. */
static void stop_holding(struct work *first)
{
    first->gating.holds = 0;
    if (!first->held.count)
        return;
    VEC(struct work *) freed = {0};
    *vec_push(&freed) = work_retain(first);
    while (freed.count) {
        struct work *work = freed.items[--freed.count];
        vec_each (each, &work->held) {
            struct work *held = *each;
            follow_signal(held, work->gating.signal);
            if (held->gating.holds && !--held->gating.holds)
                *vec_push(&freed) = held;
            else
                work_release(held);
        }
        vec_free(&work->held);
        work_release(work);
    }
    vec_free(&freed);
}

/* Takes over one reference to each end. */
static void settle(struct pending_link link)
{
    struct work *lacking = !link.cause->ended ? link.cause : link.effect;
    if (!lacking->ended) {
        *vec_push(&lacking->links) = link;
        return;
    }
    struct event_ref cause = link.cause->event, effect = link.effect->event;
    /* A host call releases work somewhere within it; device work only as it ends. */
    model_link(link.model, link.kind, cause.id, link.cause->stream ? cause.end : cause.ts,
               effect.id, link.kind == LINK_SYNC ? effect.end : effect.ts);
    work_release(link.cause);
    work_release(link.effect);
}

void work_resolve(struct work *work, struct event_ref event)
{
    if (work->ended)
        return;
    work->ended = true;
    work->event = event;
    if (work_is_placeholder(work))
        work->gating.signal = event;
    stop_holding(work);
    __typeof__(work->links) links = work->links;
    memset(&work->links, 0, sizeof work->links);
    vec_each (link, &links)
        settle(*link);
    vec_free(&links);
}

void work_abandon(struct work *work)
{
    work_resolve(work, (struct event_ref){0});
}

void work_finish(struct work *work, int64_t ts, int64_t dur)
{
    struct event event = {.ts = ts, .dur = dur, .args = work->args, .arg_count = work->arg_count};
    struct event_ref stored = stream_add_work(work->stream, &work->type, event);
    model_link(work->stream->device->model, LINK_LAUNCH, work->call.id, work->call.ts, stored.id,
               ts);
    work_resolve(work, stored);
}

void work_wait_for(struct model *model, struct work *work, struct work *dependency)
{
    if (work == dependency)
        return;
    inherit_gating(work, dependency);
    settle(
        (struct pending_link){model, work_retain(dependency), work_retain(work), LINK_EVENT_WAIT});
}

void work_synchronize(struct model *model, struct work *work, struct event_ref call)
{
    struct work *waiter = work_placeholder();
    work_resolve(waiter, call);
    settle((struct pending_link){model, work_retain(work), waiter, LINK_SYNC});
}

void stream_synchronize(struct stream *stream, struct event_ref call)
{
    for (size_t i = stream->recent.count; i-- > 0;) {
        struct work *work = stream->recent.items[i];
        if (work->call.ts > call.ts)
            continue;
        if (work->awaited_at > call.ts)
            work_synchronize(stream->device->model, work, call);
        work->awaited_at = MIN(work->awaited_at, call.end);
        if (stream->in_order)
            break; /* the last stands for all before it */
    }
}

/* Forgets old work that has ended, but for the piece that ended last: only that can be what a
 * later wait was held up by. */
static void forget_ended_work(struct stream *stream)
{
    size_t old = stream->recent.count - REMEMBERED_WORK, kept = 0;
    const struct work *last_to_end = NULL;
    for (size_t i = 0; i < old; i++) {
        const struct work *work = stream->recent.items[i];
        if (work->ended && (!last_to_end || work->event.end > last_to_end->event.end))
            last_to_end = work;
    }
    for (size_t i = 0; i < stream->recent.count; i++) {
        struct work *work = stream->recent.items[i];
        if (i >= old || (!stream->in_order && (!work->ended || work == last_to_end)))
            stream->recent.items[kept++] = work;
        else
            work_release(work);
    }
    stream->recent.count = kept;
    vec_reserve(&stream->recent, kept);
}

static void forget_all_work(struct stream *stream)
{
    vec_each (work, &stream->recent)
        work_release(*work);
    stream->recent.count = 0;
}

static void order_in_stream(struct work *work, unsigned order)
{
    struct stream *stream = work->stream;
    struct model *model = stream->device->model;
    if (!stream->in_order && (order & WORK_AFTER_ALL)) {
        vec_each (earlier, &stream->recent)
            work_wait_for(model, work, *earlier);
        forget_all_work(stream);
    } else if (stream->barrier) {
        work_wait_for(model, work, stream->barrier);
    } else if (stream->in_order && stream->recent.count) {
        inherit_gating(work, vec_last(&stream->recent));
    }
    if (!stream->in_order && (order & WORK_BARRIER)) {
        work_release(stream->barrier);
        stream->barrier = work_retain(work);
    }
    if (stream->recent.count == stream->recent.capacity && stream->recent.count > REMEMBERED_WORK)
        forget_ended_work(stream);
    *vec_push(&stream->recent) = work_retain(work);
}

struct work *work_launch(struct stream *stream, const struct work_type *type, unsigned order,
                         struct event_ref call, const struct arg *args, size_t arg_count)
{
    size_t name_size = type->name ? strlen(type->name) + 1 : 0;
    struct work *work = work_create(arg_count * sizeof *args + name_size);
    work->stream = stream;
    work->call = call;
    work->type = *type;
    work->arg_count = arg_count;
    for (size_t i = 0; i < arg_count; i++)
        work->args[i] = args[i];
    if (type->name)
        work->type.name = memcpy(work->args + arg_count, type->name, name_size);
    order_in_stream(work, order);
    return work;
}

void stream_release_work(struct stream *stream)
{
    forget_all_work(stream);
    vec_free(&stream->recent);
    work_release(stream->barrier);
    stream->barrier = NULL;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */
