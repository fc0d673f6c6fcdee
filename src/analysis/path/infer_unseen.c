/* The slowest of some threads never waits, so the trace does not show what would hold it up if it
 * were faster. The others' waits do. */
#include "analysis/path/graph.h"

struct unseen {
    uint32_t thread;
    struct wait wait;
};

struct unseen_list {
    struct unseen *items;
    size_t count, capacity;
};

static void hold_back(struct unseen_list *list, struct place release, uint32_t waiter, int64_t ts)
{
    if (ts <= release.ts)
        *vec_push(list) = (struct unseen){
            release.actor, {release.ts, release.ts, {waiter, NONE, ts}, NONE, WAIT_UNSEEN}};
}

/* A driver's threads are woken from within its API, and its work stands for them. */
static bool is_by_program(const struct graph *graph, struct place release)
{
    const struct actor *actor = graph_actor(graph, release.actor);
    const struct node *node =
        actor->type == ACTOR_THREAD ? actor_node(actor, thread_node_at(actor, release.ts)) : NULL;
    return actor->type == ACTOR_THREAD && !(node && (node->flags & NODE_IN_CALL));
}

static void scan(const struct graph *graph, const struct actor *thread, struct unseen_list *list)
{
    const struct wait *previous = NULL;
    vec_each (wait, &thread->waits) {
        if (wait->type == WAIT_FOR_RANK &&
            node_kind(graph, actor_node(thread, wait->node)) == KIND_COLLECTIVE &&
            graph_actor(graph, wait->cause.actor)->type == ACTOR_THREAD)
            hold_back(list, wait->cause, graph_index(graph, thread),
                      actor_node(thread, wait->node)->ts);
        if (wait->type != WAIT_FOR_THREAD || wait->node == NONE || !wait_blocked(wait) ||
            !is_by_program(graph, wait->cause))
            continue;
        /* Nobody leaves a barrier before all have come. And one that wakes the same thread again
         * and again shares a queue with it, and cannot run far ahead. */
        if (node_traits(graph, actor_node(thread, wait->node)) & IS_BARRIER)
            hold_back(list, wait->cause, graph_index(graph, thread), wait->since);
        else if (previous && previous->cause.actor == wait->cause.actor)
            hold_back(list, wait->cause, graph_index(graph, thread), previous->until);
        previous = wait;
    }
}

void graph_infer_unseen_waits(struct graph *graph)
{
    struct unseen_list list = {0};
    vec_each (thread, &graph->actors)
        if (thread->type == ACTOR_THREAD)
            scan(graph, thread, &list);
    vec_each (unseen, &list)
        *vec_push(&graph_actor(graph, unseen->thread)->waits) = unseen->wait;
    vec_free(&list);
}
