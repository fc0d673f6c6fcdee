/* The waits for device work that many traces have no links for. */
#include "analysis/path/graph.h"

#define LONG_CALL (50 * NS_PER_US)
#define LONG_GAP (30 * NS_PER_US)

enum { FULL_QUEUE = 200 }; /* pieces of work; drivers' queues hold about a thousand */

/* The stream's work that ended last by that time. */
static struct place last_end_on(const struct graph *graph, uint32_t stream, int64_t ts)
{
    enum { MOST_OVERLAPPING = 8 };
    const struct actor *actor = graph_actor(graph, stream);
    struct place best = {NONE, NONE, INT64_MIN};
    uint32_t work = actor_latest_node(actor, ts - 1);
    for (int tries = 0; work != NONE && tries < MOST_OVERLAPPING; tries++, work--) {
        int64_t end = actor_node(actor, work)->end;
        if (end <= ts && end > best.ts)
            best = (struct place){stream, work, end};
    }
    return best;
}

static void await_work(struct actor *thread, uint32_t call, struct place cause)
{
    struct node *node = actor_node(thread, call);
    cause.ts = MIN(cause.ts, node->end);
    node->flags |= NODE_AWAITS_WORK;
    *vec_push(&thread->waits) =
        (struct wait){node->ts, node->end, cause, call, WAIT_FOR_WORK, .is_inferred = true};
}

static void infer_sync(struct graph *graph, struct actor *thread, uint32_t call)
{
    const struct node *node = actor_node(thread, call);
    struct place best = {NONE, NONE, INT64_MIN};
    int64_t awaited = thread->waits.count && vec_last(&thread->waits).until <= node->ts
                          ? vec_last(&thread->waits).since
                          : INT64_MIN;
    vec_each (stream, &graph->streams) {
        const struct actor *actor = graph_actor(graph, *stream);
        if (actor->process != thread->process)
            continue;
        struct place end = last_end_on(graph, *stream, node->end + CLOCK_DISAGREEMENT);
        if (end.actor != NONE && actor_node(actor, end.node)->ts > node->end)
            end = last_end_on(graph, *stream, node->end);
        struct place earlier = end.ts > best.ts ? best : end;
        best = end.ts > best.ts ? end : best;
        if (earlier.ts > awaited && (node_traits(graph, node) & IS_WIDE_SYNC))
            await_work(thread, call, earlier);
    }
    /* Work that ended long before the call did is not what it took so long for. */
    if (best.actor != NONE && (best.ts <= node->ts || node->end - best.ts < best.ts - node->ts))
        await_work(thread, call, best);
}

/* Presenting may wait for rendering: it seems to if a queue runs dry shortly before it returns. */
static void infer_rendering_wait(struct graph *graph, struct actor *thread, uint32_t call)
{
    const struct node *node = actor_node(thread, call);
    vec_each (stream, &graph->streams) {
        const struct actor *queue = graph_actor(graph, *stream);
        const struct node *last = actor_node(queue, actor_latest_node(queue, node->end));
        if (last && queue->process == thread->process && !(node->flags & NODE_AWAITS_WORK) &&
            last->end <= node->end && node->end - last->end < last->end - node->ts)
            await_work(thread, call,
                       (struct place){*stream, (uint32_t)(last - queue->nodes.items), last->end});
    }
}

/* A call may last as long as its work: by design, or where the device is a CPU and takes its core.
 */
static void infer_overlapped_calls(struct graph *graph, struct actor *stream, uint32_t work)
{
    enum { MOST_CALLS = 4 };
    struct launch launch = stream->launches[work];
    struct actor *thread = graph_actor(graph, launch.thread);
    const struct node *own = actor_node(stream, work);
    for (uint32_t index = launch.call; index < MIN(launch.call + MOST_CALLS, thread->nodes.count);
         index++) {
        const struct node *call = actor_node(thread, index);
        struct interval shared = interval_within(node_time(call), node_time(own));
        int64_t half = MAX((call->end - call->ts) / 2, LONG_CALL);
        if (interval_length(shared) < half || node_kind(graph, call) != KIND_API ||
            (call->flags & NODE_AWAITS_WORK))
            continue;
        if ((index == launch.call && own->end <= call->end) ||
            intervals_overlap(&thread->preempted, shared) >= half)
            await_work(thread, index, (struct place){graph_index(graph, stream), work, own->end});
    }
}

static void infer_blocking_launch(struct graph *graph, struct actor *stream, uint32_t work)
{
    const struct node *own = actor_node(stream, work), *call = work_call(graph, stream, work);
    if (!call || (call->flags & NODE_AWAITS_WORK))
        return;
    struct launch launch = stream->launches[work];
    struct actor *thread = graph_actor(graph, launch.thread);
    unsigned traits = node_traits(graph, call);
    bool is_long = call->end - call->ts >= LONG_CALL;
    if ((traits & IS_COPY_CALL) && own->ts < call->end && own->ts >= call->ts &&
        !graph->is_recorded && (is_long || !(traits & IS_ASYNCHRONOUS))) {
        await_work(thread, launch.call, (struct place){graph_index(graph, stream), work, own->end});
    } else if (is_long && work >= FULL_QUEUE && own[-FULL_QUEUE].ts > call->end) {
        struct place room = last_end_on(graph, graph_index(graph, stream), call->end);
        if (room.ts > call->ts)
            await_work(thread, launch.call, room);
    } else {
        infer_overlapped_calls(graph, stream, work);
    }
}

/* Work that could long have started, and did so just after other work on its device had ended. */
static void infer_events(struct graph *graph, struct actor *stream)
{
    size_t linked = stream->waits.count, wait = 0;
    for (uint32_t work = 0; work < stream->nodes.count; work++) {
        int64_t ts = actor_node(stream, work)->ts;
        int64_t ready =
            MAX(work_launch_place(graph, stream, work).ts, work_turn_place(graph, stream, work).ts);
        for (; wait < linked && stream->waits.items[wait].node == work; wait++)
            ready = MAX(ready, stream->waits.items[wait].cause.ts);
        if (ready > ts - LONG_GAP)
            continue;
        ready = MAX(ready, graph->extent.from);
        struct place best = {NONE, NONE, ready + (ts - ready) / 2};
        vec_each (other, &graph->streams)
            if (graph_actor(graph, *other)->device == stream->device) {
                struct place end = last_end_on(graph, *other, ts);
                best = end.ts > best.ts ? end : best;
            }
        if (best.actor != NONE)
            *vec_push(&stream->waits) = (struct wait){ts, ts, best, work, .is_inferred = true};
    }
}

void graph_infer_device_waits(struct graph *graph)
{
    if (!graph->streams.count)
        return;
    vec_each (actor, &graph->actors)
        for (uint32_t i = 0; i < actor->nodes.count; i++) {
            const struct node *node = actor_node(actor, i);
            if (actor->type == ACTOR_STREAM)
                infer_blocking_launch(graph, actor, i);
            else if (actor->type == ACTOR_THREAD && (node_traits(graph, node) & IS_PRESENTATION))
                infer_rendering_wait(graph, actor, i);
            else if (actor->type == ACTOR_THREAD && (node_traits(graph, node) & IS_SYNC) &&
                     !(node->flags & NODE_AWAITS_WORK) && !graph->is_recorded)
                infer_sync(graph, actor, i);
        }
    vec_each (stream, &graph->streams)
        infer_events(graph, graph_actor(graph, *stream));
}
