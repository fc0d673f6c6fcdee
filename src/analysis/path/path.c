#include "analysis/path/path.h"

/* Each wait is passed once, so the walk ends whatever the trace holds. */
struct walk {
    struct path *path;
    size_t *waits_left; /* by actor */
};

static void add_segment(struct path *path, struct place at, int64_t from, unsigned cause)
{
    if (from < at.ts)
        *vec_push(&path->segments) = (struct segment){from, at.actor, at.node, (uint8_t)cause};
}

static void note_wait(struct path *path, const struct wait *wait)
{
    struct interval blocked = {wait->since, wait->cause.ts};
    if (wait->is_inferred)
        intervals_add(&path->inferred, blocked);
    if (wait->type == WAIT_FOR_LOCK || wait->type == WAIT_FOR_GIL)
        intervals_add(wait->type == WAIT_FOR_GIL ? &path->behind_gil : &path->behind_lock, blocked);
}

static struct place leave_thread(struct walk *walk, struct place at)
{
    struct path *path = walk->path;
    const struct actor *thread = graph_actor(path->graph, at.actor);
    size_t *left = &walk->waits_left[at.actor];
    while (*left) {
        const struct wait *wait = &thread->waits.items[--*left];
        if (!wait_blocked(wait) || wait->cause.ts > at.ts)
            continue;
        at.node = (uint32_t)*left;
        add_segment(path, at, wait->cause.ts, wait->type);
        note_wait(path, wait);
        return wait->cause;
    }
    at.node = NONE;
    add_segment(path, at, path->graph->extent.from, CAUSE_UNKNOWN);
    return (struct place){NONE};
}

static struct place leave_work(struct walk *walk, struct place at)
{
    struct path *path = walk->path;
    const struct graph *graph = path->graph;
    const struct actor *stream = graph_actor(graph, at.actor);
    const struct node *work = actor_node(stream, at.node),
                      *call = work_call(graph, stream, at.node);
    struct place from = work_turn_place(graph, stream, at.node);
    struct place launch = work_launch_place(graph, stream, at.node);
    unsigned cause = launch.ts > from.ts ? CAUSE_LAUNCH : CAUSE_TURN;
    bool is_inferred = !call || call->ts - CLOCK_DISAGREEMENT > work->ts;
    from = cause == CAUSE_LAUNCH ? launch : from;
    for (size_t *left = &walk->waits_left[at.actor];
         *left && stream->waits.items[*left - 1].node >= at.node;) {
        const struct wait *wait = &stream->waits.items[--*left];
        if (wait->node != at.node || wait->cause.ts <= from.ts)
            continue;
        if (wait->is_inferred)
            intervals_add(&path->inferred,
                          (struct interval){MAX(from.ts, graph->extent.from), wait->cause.ts});
        from = wait->cause;
        cause = WAIT_FOR_WORK;
    }
    if (from.actor == NONE) {
        cause = CAUSE_UNKNOWN;
        from =
            (struct place){graph->main, NONE, graph->main == NONE ? graph->extent.from : work->ts};
    }
    from.ts = MIN(from.ts, at.ts);
    /* With no launch to tell, it is a guess that nothing else held the work up. */
    if (is_inferred)
        intervals_add(&path->inferred,
                      (struct interval){from.ts, call ? at.ts : MIN(work->ts, at.ts)});
    if (path_is_stall(&(struct segment){from.ts}, work))
        intervals_add(&path->inferred, (struct interval){from.ts, MIN(work->ts, at.ts)});
    add_segment(path, at, from.ts, cause);
    return from;
}

static struct place end_of(const struct graph *graph)
{
    const struct actor *last = graph_actor(graph, graph->last);
    struct place end = {graph->last, NONE, graph->extent.to};
    if (last->type == ACTOR_THREAD)
        return end;
    vec_each (work, &last->nodes)
        if (work->end == last->life.to)
            end.node = (uint32_t)(work - last->nodes.items);
    return end.node == NONE ? (struct place){NONE} : end;
}

static void reverse(void *items, size_t count, size_t size)
{
    char swapped[sizeof(struct segment)];
    for (size_t i = 0; i < count / 2; i++) {
        char *early = (char *)items + i * size, *late = (char *)items + (count - 1 - i) * size;
        memcpy(swapped, early, size);
        memcpy(early, late, size);
        memcpy(late, swapped, size);
    }
}

struct path path_find(struct graph *graph)
{
    struct path path = {graph};
    struct walk walk = {&path, xcalloc(graph->actors.count + 1, sizeof(size_t))};
    vec_each (actor, &graph->actors)
        walk.waits_left[graph_index(graph, actor)] = actor->waits.count;
    for (struct place at = graph->last == NONE ? (struct place){NONE} : end_of(graph);
         at.actor != NONE && at.ts > graph->extent.from;)
        at = (graph_actor(graph, at.actor)->type == ACTOR_STREAM ? leave_work : leave_thread)(&walk,
                                                                                              at);
    free(walk.waits_left);

    reverse(path.segments.items, path.segments.count, sizeof(struct segment));
    struct intervals *sets[] = {&path.inferred, &path.behind_lock, &path.behind_gil};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        reverse(sets[i]->items, sets[i]->count, sizeof(struct interval));
        intervals_settle(sets[i]);
    }
    return path;
}

void path_free(struct path *path)
{
    vec_free(&path->segments);
    vec_free(&path->inferred);
    vec_free(&path->behind_lock);
    vec_free(&path->behind_gil);
}
