/* Cuts the path into pieces, each with the span or the sample that its time goes to. */
#include "analysis/path/path.h"

struct visit {
    struct graph *graph;
    piece_visitor *visit;
    void *context;
    struct piece piece;
};

static void give(struct visit *visit, struct interval time, uint32_t name, uint32_t function)
{
    visit->piece.time = time;
    visit->piece.name = name;
    visit->piece.function = function;
    if (time.to > time.from)
        visit->visit(&visit->piece, visit->context);
}

/* Samples come a little irregularly, and not at all while their thread is preempted. Where that is
 * not known, a short lull within one function is taken for it. */
static bool follows_closely(const struct actor *thread, const struct sample *own)
{
    struct interval between = {own[-1].ts, own->ts};
    int64_t time = interval_length(between), weight = own->weight;
    if (time <= 2 * weight)
        return true;
    if (thread->preempted.count || thread->asleep.count)
        return time - intervals_overlap(&thread->preempted, between) <= 2 * weight;
    return time <= 4 * weight && own[-1].stack == own->stack &&
           actor_latest_node(thread, between.from) == actor_latest_node(thread, between.to);
}

struct interval sample_time(const struct actor *thread, size_t sample)
{
    const struct sample *own = &thread->samples.items[sample];
    bool follows = sample && follows_closely(thread, own);
    return (struct interval){follows ? own[-1].ts : own->ts - own->weight, own->ts};
}

static void give_sampled(struct visit *visit, struct interval time, uint32_t name)
{
    const struct actor *thread = visit->piece.actor;
    const struct sample *samples = thread->samples.items;
    for (size_t at = FIRST_INDEX(thread->samples.count, i, samples[i].ts > time.from);
         at < thread->samples.count && samples[at].ts <= time.to; at++) {
        struct interval sampled = interval_within(sample_time(thread, at), time);
        uint32_t function = path_name_of_stack(&visit->graph->names, samples[at].stack);
        bool is_last = at + 1 == thread->samples.count || samples[at + 1].ts > time.to;
        /* The rest is too short for a sample of its own. */
        if (is_last && time.to - sampled.to < samples[at].weight)
            sampled.to = time.to;
        give(visit, (struct interval){time.from, sampled.from}, name, NONE);
        give(visit, sampled, name == NAME_OTHER ? function : name,
             function == NAME_OTHER ? NONE : function);
        time.from = sampled.to;
    }
    give(visit, time, name, NONE);
}

/* The code that made a call: its range, unless that is a whole step, or else its function. */
static uint32_t caller_of(struct graph *graph, const struct actor *thread, const struct node *call)
{
    const struct node *range = actor_node(thread, call->outer);
    while (range && (range->flags & NODE_IN_CALL))
        range = actor_node(thread, range->outer);
    if (range && !(node_traits(graph, range) & IS_STEP))
        return range->name;
    const struct call_stack *stacks = thread->call_stacks.items;
    size_t sample = FIRST_INDEX(thread->samples.count, i, thread->samples.items[i].ts >= call->ts);
    size_t own =
        FIRST_INDEX(thread->call_stacks.count, i, actor_node(thread, stacks[i].node) >= call);
    uint32_t stack = 0;
    if (thread->samples_python)
        stack = sample < thread->samples.count && thread->samples.items[sample].ts <= call->end
                    ? thread->samples.items[sample].stack
                    : 0;
    else if (own < thread->call_stacks.count && actor_node(thread, stacks[own].node) == call)
        stack = stacks[own].stack;
    uint32_t name = stack ? path_name_of_stack(&graph->names, stack) : NAME_OTHER;
    return name == NAME_OTHER ? NONE : name;
}

static void give_span(struct visit *visit, struct interval time, const struct node *node)
{
    const struct actor *thread = visit->piece.actor;
    const struct node *outer = node ? actor_node(thread, node->outer) : NULL;
    /* How a driver sleeps until its work ends is its own affair. */
    if (outer && (outer->flags & NODE_AWAITS_WORK) && node_kind(visit->graph, node) == KIND_OS)
        node = outer;
    unsigned kind = node ? node_kind(visit->graph, node) : KIND_RANGE;
    visit->piece.node = node;
    if (thread->samples.count && (kind == KIND_RANGE || kind == KIND_PYTHON))
        give_sampled(visit, time, node ? node->name : NAME_OTHER);
    else
        give(visit, time, node ? node->name : NAME_OTHER,
             kind == KIND_OS || kind == KIND_API ? caller_of(visit->graph, thread, node) : NONE);
}

static void visit_thread(struct visit *visit, struct interval time)
{
    const struct actor *thread = visit->piece.actor;
    const struct node *nodes = thread->nodes.items;
    uint32_t inner = actor_latest_node(thread, time.from), next = inner + 1;
    while (time.from < time.to) {
        while (inner != NONE && nodes[inner].end <= time.from)
            inner = nodes[inner].outer;
        int64_t stop = MIN(time.to, next < thread->nodes.count ? nodes[next].ts : INT64_MAX);
        stop = inner == NONE ? stop : MIN(stop, nodes[inner].end);
        give_span(visit, (struct interval){time.from, stop}, actor_node(thread, inner));
        time.from = stop;
        while (next < thread->nodes.count && nodes[next].ts <= time.from)
            inner = next++;
    }
}

static uint32_t name_of_gap(const struct visit *visit)
{
    const struct segment *segment = visit->piece.segment;
    if (segment->cause != CAUSE_LAUNCH)
        return segment->cause == CAUSE_UNKNOWN ? NAME_OTHER : NAME_QUEUE_GAP;
    const struct node *call = work_call(visit->graph, visit->piece.actor, segment->node);
    return call->flags & NODE_AWAITS_WORK ? call->name : NAME_LAUNCH_LATENCY;
}

static void visit_work(struct visit *visit, struct interval time)
{
    const struct node *work = actor_node(visit->piece.actor, visit->piece.segment->node);
    visit->piece.node = work;
    give(visit, (struct interval){time.from, MIN(work->ts, time.to)}, name_of_gap(visit), NONE);
    visit->piece.is_work = true;
    give(visit, interval_within(time, node_time(work)), work->name, NONE);
    visit->piece.is_work = false;
    visit->piece.node = NULL;
    give(visit, (struct interval){MAX(work->end, time.from), time.to}, NAME_OTHER, NONE);
}

void path_visit(const struct path *path, struct interval window, piece_visitor *visitor,
                void *context)
{
    const struct segment *segments = path->segments.items;
    size_t count = path->segments.count;
    struct visit visit = {path->graph, visitor, context};
    size_t at = FIRST_INDEX(count, i, segments[i].from > window.from);
    if (!at)
        give(&visit,
             (struct interval){window.from, count ? MIN(segments->from, window.to) : window.to},
             NAME_OTHER, NONE);
    for (at -= at > 0; at < count && segments[at].from < window.to; at++) {
        struct interval time = {segments[at].from,
                                at + 1 < count ? segments[at + 1].from : INT64_MAX};
        visit.piece.segment = &segments[at];
        visit.piece.actor = graph_actor(path->graph, segments[at].actor);
        (visit.piece.actor->type == ACTOR_STREAM ? visit_work : visit_thread)(
            &visit, interval_within(time, window));
    }
}
