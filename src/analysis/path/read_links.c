/* Turns a report's links into launches and waits. */
#include "analysis/path/graph.h"
#include "base/hash.h"

enum { MOST_NODES_SEARCHED = 4096, MOST_WAITS_SEARCHED = 8 };

struct linking {
    struct graph *graph;
    uint32_t *hints; /* by actor: where its last search ended */
};

static struct actor *actor_of_event(const struct graph *graph, uint64_t id)
{
    uint32_t track = event_track(id);
    uint32_t actor =
        track < graph->store->catalog.tracks.count ? graph->actor_of_track[track] : NONE;
    return actor == NONE || graph_actor(graph, actor)->type == ACTOR_ASIDE
               ? NULL
               : graph_actor(graph, actor);
}

/* Links come in order of time, so the node is near the last. */
static uint32_t latest_node(struct linking *linking, const struct actor *actor, int64_t ts)
{
    const struct node *nodes = actor->nodes.items;
    uint32_t *hint = &linking->hints[graph_index(linking->graph, actor)];
    size_t low = *hint, high = low, count = actor->nodes.count;
    for (size_t step = 1; low && nodes[low - 1].ts > ts; step *= 2)
        low -= MIN(step, low);
    for (size_t step = 1; high < count && nodes[high].ts <= ts; step *= 2)
        high = MIN(high + step, count);
    *hint = (uint32_t)(low + FIRST_INDEX(high - low, i, nodes[low + i].ts > ts));
    return *hint - 1;
}

/* `ts` is a time within the event. */
static uint32_t find_node(struct linking *linking, const struct actor *actor, uint64_t id,
                          int64_t ts)
{
    ts = MAX(ts, linking->graph->extent.from);
    uint32_t node = latest_node(linking, actor, ts);
    for (int tries = 0; node != NONE && tries < MOST_NODES_SEARCHED; tries++) {
        const struct node *found = actor_node(actor, node);
        if (found->id == id)
            return node;
        node = actor->type == ACTOR_THREAD && found->ts < ts ? found->outer : node - 1;
    }
    return NONE;
}

static bool find_cause(struct linking *linking, const struct row *link, struct wait *wait)
{
    const struct graph *graph = linking->graph;
    const struct actor *actor = actor_of_event(graph, link->peer);
    if (!actor || link->peer_ts < graph->extent.from)
        return false;
    wait->cause = (struct place){graph_index(graph, actor), NONE, MIN(link->peer_ts, wait->until)};
    wait->is_inferred = link->peer_ts - CLOCK_DISAGREEMENT > wait->until;
    if (actor->type == ACTOR_THREAD)
        return true;
    wait->cause.node = find_node(linking, actor, link->peer, link->peer_ts);
    return wait->cause.node != NONE && actor_node(actor, wait->cause.node)->ts <= wait->cause.ts;
}

static void add_launch(struct linking *linking, const struct row *link, struct actor *stream,
                       uint32_t work)
{
    struct actor *thread = actor_of_event(linking->graph, link->peer);
    uint32_t call = thread && thread->type == ACTOR_THREAD
                        ? find_node(linking, thread, link->peer, link->peer_ts)
                        : NONE;
    if (call == NONE)
        return;
    stream->launches[work] = (struct launch){graph_index(linking->graph, thread), call};
    if (actor_node(thread, call)->flags & NODE_HAS_LAUNCHED)
        actor_node(stream, work)->flags |= NODE_SHARES_LAUNCH;
    actor_node(thread, call)->flags |= NODE_HAS_LAUNCHED;
    thread->launch_count++;
}

static void add_device_link(struct linking *linking, const struct row *link, struct actor *actor,
                            uint32_t index)
{
    struct node *node = actor_node(actor, index);
    bool is_work = actor->type == ACTOR_STREAM;
    struct wait wait = {node->ts, is_work ? node->ts : node->end, .node = index};
    if (link->kind == LINK_LAUNCH && is_work) {
        add_launch(linking, link, actor, index);
    } else if (link->kind == (is_work ? LINK_EVENT_WAIT : LINK_SYNC) &&
               find_cause(linking, link, &wait)) {
        *vec_push(&actor->waits) = wait;
        node->flags |= is_work ? 0 : NODE_AWAITS_WORK;
    }
}

/* A message holds up only a thread that had nothing else to do. */
static void add_message(struct linking *linking, const struct row *link, struct actor *thread,
                        uint32_t index)
{
    const struct node *node = actor_node(thread, index);
    uint32_t before = index - 1;
    if (node->outer != NONE)
        return;
    while (before != NONE && actor_node(thread, before)->outer != NONE)
        before = actor_node(thread, before)->outer;
    struct wait wait = {before == NONE ? linking->graph->extent.from
                                       : MIN(actor_node(thread, before)->end, node->ts),
                        node->ts, .node = NONE, WAIT_FOR_THREAD};
    if (find_cause(linking, link, &wait) && wait.cause.actor != graph_index(linking->graph, thread))
        *vec_push(&thread->waits) = wait;
}

static bool joins_ranks(const struct graph *graph, const struct row *link)
{
    const struct track *own = catalog_track(&graph->store->catalog, event_track(link->id)),
                       *other = catalog_track(&graph->store->catalog, event_track(link->peer));
    return own && other && own->rank >= 0 && other->rank >= 0 && own->rank != other->rank;
}

static bool is_in_exchange(const struct graph *graph, const struct actor *thread,
                           const struct node *node)
{
    while (node && (node->flags & NODE_IN_COLLECTIVE) &&
           !(KIND_BIT(node_kind(graph, node)) & COMMUNICATION_KINDS))
        node = actor_node(thread, node->outer);
    return node && (node->flags & NODE_IN_COLLECTIVE);
}

/* Within a device API, the threads that wake a call are the driver's: the work stands for them.
 * Likewise the other ranks do for those of a communication library. */
static void add_thread_link(struct linking *linking, const struct row *link, struct actor *thread,
                            uint32_t index)
{
    const struct node *node = actor_node(thread, index);
    unsigned traits = node_traits(linking->graph, node);
    struct wait wait = {node->ts, node->end, .node = index,
                        traits & IS_GIL    ? WAIT_FOR_GIL
                        : traits & IS_LOCK ? WAIT_FOR_LOCK
                                           : WAIT_FOR_THREAD};
    if (thread->type != ACTOR_THREAD || joins_ranks(linking->graph, link))
        return;
    if (link->kind == LINK_MESSAGE)
        add_message(linking, link, thread, index);
    else if (!(node->flags & NODE_IN_CALL) && !is_in_exchange(linking->graph, thread, node) &&
             find_cause(linking, link, &wait))
        *vec_push(&thread->waits) = wait;
}

static void read_links(struct graph *graph, uint64_t kinds,
                       void (*add)(struct linking *, const struct row *, struct actor *, uint32_t))
{
    struct linking linking = {graph, xcalloc(graph->actors.count + 1, sizeof(uint32_t))};
    struct merge merge;
    merge_init(&merge);
    series_each (series, store_all_series(graph->store))
        if (series->shape == SHAPE_LINK_IN && (series->kinds & kinds))
            merge_add(&merge, graph->store, series,
                      filter_by_time(graph->extent.from, graph->extent.to));
    for (const struct merge_source *next; (next = merge_next(&merge));) {
        const struct row *link = next->row;
        struct actor *actor = KIND_BIT(link->kind) & kinds ? actor_of_event(graph, link->id) : NULL;
        uint32_t node = actor ? find_node(&linking, actor, link->id, link->ts) : NONE;
        if (node != NONE)
            add(&linking, link, actor, node);
    }
    merge_free(&merge);
    free(linking.hints);
}

void graph_read_device_links(struct graph *graph)
{
    read_links(graph, KIND_BIT(LINK_LAUNCH) | KIND_BIT(LINK_EVENT_WAIT) | KIND_BIT(LINK_SYNC),
               add_device_link);
}

static uint64_t use_of_semaphore(const struct graph *graph, const struct actor *waiter,
                                 const struct wait *wait, uint32_t user)
{
    const void *address =
        wait->node == NONE ? NULL : map_get(&graph->semaphores, actor_node(waiter, wait->node)->id);
    return address ? hash_mix(hash_mix(0, (uintptr_t)address), user) : 0;
}

/* A semaphore that a thread was signalled by, and posts at once, passes that signal on. */
static bool passes_signal_on(const struct graph *graph, const struct actor *waiter,
                             const struct wait *wait)
{
    const struct actor *poster = graph_actor(graph, wait->cause.actor);
    const struct wait *waits = poster->waits.items;
    int64_t lately = wait->cause.ts - (wait->cause.ts - wait->since) / 2;
    for (size_t at = FIRST_INDEX(poster->waits.count, i, waits[i].until > wait->cause.ts),
                tries = 0;
         at-- > 0 && waits[at].until > lately && tries < MOST_WAITS_SEARCHED; tries++)
        if (use_of_semaphore(graph, poster, &waits[at], 0) ==
            use_of_semaphore(graph, waiter, wait, 0))
            return waits[at].type != WAIT_FOR_LOCK;
    return false;
}

struct post {
    const struct actor *waiter;
    struct wait *wait;
};

static int compare_posts(const void *left, const void *right)
{
    return COMPARE(((const struct post *)left)->wait->until,
                   ((const struct post *)right)->wait->until);
}

/* A semaphore that its poster also waits for is a lock, as Python's are. */
static void find_locking_semaphores(struct graph *graph)
{
    struct map uses = {0};
    VEC(struct post) posts = {0};
    vec_each (thread, &graph->actors)
        vec_each (wait, &thread->waits) {
            uint64_t use = use_of_semaphore(graph, thread, wait, graph_index(graph, thread));
            if (use)
                map_put(&uses, use, thread);
        }
    vec_each (thread, &graph->actors)
        vec_each (wait, &thread->waits)
            if (uses.count && graph_actor(graph, wait->cause.actor)->process == thread->process &&
                map_get(&uses, use_of_semaphore(graph, thread, wait, wait->cause.actor)))
                *vec_push(&posts) = (struct post){thread, wait};
    vec_sort(&posts, compare_posts);
    vec_each (post, &posts)
        if (!passes_signal_on(graph, post->waiter, post->wait))
            post->wait->type = WAIT_FOR_LOCK;
    vec_free(&posts);
    map_free(&uses, NULL);
}

void graph_read_thread_links(struct graph *graph)
{
    read_links(graph, KIND_BIT(LINK_WAKEUP) | KIND_BIT(LINK_MESSAGE), add_thread_link);
    vec_each (actor, &graph->actors)
        actor_settle_waits(actor);
    if (graph->semaphores.count)
        find_locking_semaphores(graph);
}

/* A kernel that waits for another rank's gets to work only once that has begun. */
static void add_rank_link(struct linking *linking, const struct row *link, struct actor *actor,
                          uint32_t index)
{
    const struct node *node = actor_node(actor, index);
    struct wait wait = {node->ts, node->end, .node = index, WAIT_FOR_RANK};
    if (!joins_ranks(linking->graph, link) || !find_cause(linking, link, &wait) ||
        (actor->type == ACTOR_STREAM && wait.cause.ts <= node->ts))
        return;
    if (actor->type == ACTOR_STREAM)
        wait.since = wait.until = wait.cause.ts;
    *vec_push(&actor->waits) = wait;
}

static void delay_kernels(struct actor *stream)
{
    vec_each (wait, &stream->waits) {
        struct node *work = wait->type == WAIT_FOR_RANK ? actor_node(stream, wait->node) : NULL;
        if (work && (wait->node + 1 == stream->nodes.count || wait->until <= work[1].ts))
            work->ts = MAX(work->ts, wait->until);
        else if (work)
            wait->cause.ts = wait->since = wait->until = work->ts;
    }
}

/* How a library sleeps until the other rank comes is its own affair. */
static void drop_inner_waits(struct actor *thread, size_t first_new)
{
    struct intervals calls = {0};
    size_t kept = 0;
    for (size_t i = first_new; i < thread->waits.count; i++)
        if (wait_blocked(&thread->waits.items[i]))
            intervals_add(&calls, (struct interval){thread->waits.items[i].since,
                                                    thread->waits.items[i].until});
    intervals_settle(&calls);
    for (size_t i = 0; i < thread->waits.count; i++) {
        const struct wait *wait = &thread->waits.items[i];
        if (i >= first_new ||
            !intervals_overlap(&calls, (struct interval){wait->until - 1, wait->until}))
            thread->waits.items[kept++] = *wait;
    }
    thread->waits.count = kept;
    vec_free(&calls);
}

void graph_read_rank_links(struct graph *graph)
{
    if (!graph->joins_ranks)
        return;
    size_t *counts = xcalloc(graph->actors.count + 1, sizeof *counts);
    vec_each (actor, &graph->actors)
        counts[graph_index(graph, actor)] = actor->waits.count;
    read_links(graph, KIND_BIT(LINK_WAKEUP) | KIND_BIT(LINK_MESSAGE), add_rank_link);
    vec_each (actor, &graph->actors) {
        if (actor->type == ACTOR_STREAM)
            delay_kernels(actor);
        else
            drop_inner_waits(actor, counts[graph_index(graph, actor)]);
    }
    free(counts);
}
