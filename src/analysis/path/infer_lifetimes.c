/* Who started each thread, and who waited for its end. */
#include "analysis/path/graph.h"

#define ENDING NS_PER_MS /* from a thread's last release to its end */

enum { MOST_PARENTS_TRIED = 256 };

struct life {
    uint32_t thread;
    int64_t start;
    uint32_t joiner, parent;
    bool was_told_to_stop;
};

struct lives {
    struct graph *graph;
    struct life *of_actor;
    VEC(struct life *) by_start;
    struct map first_of_process, last_of_pid;
};

static bool is_join(const struct graph *graph, const struct wait *wait)
{
    const struct actor *cause = graph_actor(graph, wait->cause.actor);
    return wait->type == WAIT_FOR_THREAD && wait->node != NONE &&
           wait->cause.ts >= cause->life.to - ENDING;
}

static uint32_t activity_at(struct graph *graph, const struct actor *thread, int64_t ts)
{
    const struct node *node = actor_node(thread, thread_node_at(thread, ts));
    size_t sample = FIRST_INDEX(thread->samples.count, i, thread->samples.items[i].ts >= ts);
    if (node)
        return node->name;
    return sample < thread->samples.count
               ? path_name_of_stack(&graph->names, thread->samples.items[sample].stack)
               : NONE;
}

static bool do_the_same(struct graph *graph, const struct actor *thread, const struct actor *other)
{
    enum { LOOKS = 8 };
    int alike = 0;
    for (int look = 1; look < LOOKS; look++) {
        int64_t ts = thread->life.from + interval_length(thread->life) / LOOKS * look;
        alike += activity_at(graph, thread, ts) == activity_at(graph, other, ts);
    }
    return alike >= LOOKS / 4;
}

static bool was_woken_near(const struct actor *thread, int64_t ts)
{
    int64_t recently = ts - interval_length(thread->life) / 10;
    for (size_t at = thread->waits.count; at-- > 0 && thread->waits.items[at].until > recently;)
        if (thread->waits.items[at].type != WAIT_FOR_GIL &&
            thread->waits.items[at].type != WAIT_FOR_LOCK && wait_blocked(&thread->waits.items[at]))
            return true;
    return false;
}

static bool naps_until(const struct graph *graph, const struct actor *thread, int64_t ts)
{
    size_t before = 0, after = 0;
    vec_each (node, &thread->nodes)
        if (node_traits(graph, node) & IS_SLEEP)
            ++*(node->ts < ts ? &before : &after);
    return before >= 3 && !after && thread->life.to >= ts;
}

/* A thread that ran by itself, and ended just when its join began, was watching a flag: its length
 * is the effect of the run's, and not a cause. Workers that share one job end together too. */
static bool was_told_to_stop(struct graph *graph, const struct actor *joiner,
                             const struct wait *join, const struct actor *joined_before)
{
    const struct actor *thread = graph_actor(graph, join->cause.actor);
    bool is_prompt = llabs(thread->life.to - join->since) < interval_length(thread->life) / 40;
    return (is_prompt || naps_until(graph, thread, join->since)) &&
           !was_woken_near(thread, join->since) && !do_the_same(graph, thread, joiner) &&
           !(joined_before && do_the_same(graph, thread, joined_before));
}

static void find_joins(struct lives *lives, struct actor *joiner)
{
    struct graph *graph = lives->graph;
    const struct actor *joined_before = NULL;
    size_t kept = 0;
    vec_each (wait, &joiner->waits) {
        struct life *life = &lives->of_actor[wait->cause.actor];
        if (joiner->type == ACTOR_THREAD && is_join(graph, wait)) {
            if (life->joiner == NONE)
                life->was_told_to_stop = was_told_to_stop(graph, joiner, wait, joined_before);
            life->joiner = graph_index(graph, joiner);
            if (life->was_told_to_stop)
                continue;
            joined_before = graph_actor(graph, wait->cause.actor);
        }
        joiner->waits.items[kept++] = *wait;
    }
    joiner->waits.count = kept;
}

static bool could_start(const struct graph *graph, uint32_t parent, const struct life *life)
{
    return parent != NONE && parent != life->thread &&
           graph_actor(graph, parent)->life.from < life->start &&
           graph_actor(graph, parent)->life.to >= life->start;
}

static uint32_t parent_of(struct lives *lives, size_t position)
{
    const struct graph *graph = lives->graph;
    const struct life *life = lives->by_start.items[position];
    const struct actor *thread = graph_actor(graph, life->thread);
    const struct life *first = map_get(&lives->first_of_process, thread->process);
    int64_t pid = catalog_track(&graph->store->catalog, thread->track)->pid;
    const struct life *before_exec = first ? NULL : map_get(&lives->last_of_pid, (uint64_t)pid);
    if (!first) {
        map_put(&lives->first_of_process, thread->process, (void *)life);
        map_put(&lives->last_of_pid, (uint64_t)pid, (void *)life);
    }
    if (before_exec && pid != NO_VALUE)
        return before_exec->thread;
    if (could_start(graph, life->joiner, life))
        return life->joiner;
    uint32_t usual = first ? first->thread : graph->main;
    if (!first && !graph->is_recorded)
        return NONE;
    if (could_start(graph, usual, life) && !thread_wait_at(graph_actor(graph, usual), life->start))
        return usual;
    for (size_t at = position; at-- > 0 && position - at < MOST_PARENTS_TRIED;) {
        uint32_t other = lives->by_start.items[at]->thread;
        const struct actor *actor = graph_actor(graph, other);
        if (could_start(graph, other, life) && !thread_wait_at(actor, life->start) &&
            (actor->process == thread->process) == !!first && actor->has_os_calls)
            return other;
    }
    return could_start(graph, usual, life) ? usual : NONE;
}

/* A thread's first event may come well after its start. */
static struct wait start_of(const struct graph *graph, const struct life *life)
{
    const struct actor *parent = graph_actor(graph, life->parent);
    const struct wait *blocked = thread_wait_at(parent, life->start);
    int64_t ts = blocked ? blocked->since : MIN(life->start, parent->life.to);
    return (struct wait){ts - 1, ts, {life->parent, NONE, ts}, NONE, WAIT_TO_START};
}

/* A join that need not wait may leave no trace. One that had ended while its parent waited for
 * another's end is taken to be joined with that; any other, before its parent ended. */
static void await_end(struct lives *lives, const struct life *life, struct wait *wait)
{
    const struct graph *graph = lives->graph;
    const struct actor *thread = graph_actor(graph, life->thread);
    const struct actor *parent = graph_actor(graph, life->parent);
    const struct wait *other = thread_wait_at(parent, thread->life.to);
    int64_t at_exit = MAX(interval_length(thread->life) / 20, 20 * NS_PER_MS);
    int64_t until = other && is_join(graph, other) ? other->until : parent->life.to;
    if (life->joiner == NONE && graph->is_recorded && thread->process == parent->process &&
        thread->life.to < parent->life.to - at_exit)
        *wait =
            (struct wait){until, until, {life->thread, NONE, thread->life.to}, NONE, WAIT_UNSEEN};
}

static int compare_lives(const void *left, const void *right)
{
    const struct life *a = *(struct life *const *)left, *b = *(struct life *const *)right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->thread, b->thread);
}

void graph_infer_lifetimes(struct graph *graph)
{
    struct lives lives = {graph, xcalloc(graph->actors.count + 1, sizeof(struct life))};
    vec_each (actor, &graph->actors) {
        struct life *life = &lives.of_actor[graph_index(graph, actor)];
        *life = (struct life){graph_index(graph, actor), actor->life.from, NONE, NONE};
        if (actor->type == ACTOR_THREAD)
            *vec_push(&lives.by_start) = life;
    }
    vec_sort(&lives.by_start, compare_lives);
    vec_each (actor, &graph->actors)
        find_joins(&lives, actor);

    /* They are added only at the end, since the searches need the waits in order. */
    struct wait(*added)[2] = xcalloc(lives.by_start.count + 1, sizeof *added);
    for (size_t i = 0; i < lives.by_start.count; i++) {
        struct life *life = lives.by_start.items[i];
        if ((life->parent = parent_of(&lives, i)) == NONE)
            continue;
        added[i][0] = start_of(graph, life);
        await_end(&lives, life, &added[i][1]);
    }
    for (size_t i = 0; i < lives.by_start.count; i++) {
        const struct life *life = lives.by_start.items[i];
        struct actor *thread = graph_actor(graph, life->thread);
        /* A wait from before its first event tells better what started it. */
        if (life->parent != NONE &&
            !(thread->waits.count && thread->waits.items->since < life->start))
            *vec_push(&thread->waits) = added[i][0];
    }
    for (size_t i = 0; i < lives.by_start.count; i++)
        if (added[i][1].type == WAIT_UNSEEN)
            *vec_push(&graph_actor(graph, lives.by_start.items[i]->parent)->waits) = added[i][1];
    free(added);
    free(lives.of_actor);
    vec_free(&lives.by_start);
    map_free(&lives.first_of_process, NULL);
    map_free(&lives.last_of_pid, NULL);
}
