#include "analysis/path/graph.h"

#include "analysis/job/job.h"

/* Times beyond this are moved to it, so that no sum or difference of two can overflow. */
#define FURTHEST (INT64_C(1) << 60)

enum { EVENTS_READ_WHOLE = 2000000, MANY_EVENTS = 10 };

uint32_t actor_latest_node(const struct actor *actor, int64_t ts)
{
    return (uint32_t)FIRST_INDEX(actor->nodes.count, i, actor->nodes.items[i].ts > ts) - 1;
}

uint32_t thread_node_at(const struct actor *thread, int64_t ts)
{
    uint32_t node = actor_latest_node(thread, ts);
    while (node != NONE && thread->nodes.items[node].end <= ts)
        node = thread->nodes.items[node].outer;
    return node;
}

const struct wait *thread_wait_at(const struct actor *thread, int64_t ts)
{
    const struct wait *waits = thread->waits.items;
    size_t at = FIRST_INDEX(thread->waits.count, i, waits[i].until > ts);
    if (at == thread->waits.count || waits[at].since > ts)
        return NULL;
    at = FIRST_INDEX(thread->waits.count, i, waits[i].until > waits[at].until) - 1;
    return waits[at].cause.ts > ts && waits[at].type != WAIT_TO_START ? &waits[at] : NULL;
}

struct place work_launch_place(const struct graph *graph, const struct actor *stream, uint32_t work)
{
    const struct node *own = actor_node(stream, work), *call = work_call(graph, stream, work);
    if (!call)
        return (struct place){NONE, NONE, INT64_MIN};
    /* A call that lasts while work runs has let it go before. */
    bool is_early = (call->flags & NODE_AWAITS_WORK) || (own->flags & NODE_SHARES_LAUNCH);
    return (struct place){stream->launches[work].thread, stream->launches[work].call,
                          MIN(is_early ? call->ts : call->end, own->ts)};
}

struct place work_turn_place(const struct graph *graph, const struct actor *stream, uint32_t work)
{
    const struct node *own = actor_node(stream, work), *before = actor_node(stream, own->before);
    return before
               ? (struct place){graph_index(graph, stream), own->before, MIN(before->end, own->ts)}
               : (struct place){NONE, NONE, INT64_MIN};
}

static int compare_waits(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->until != b->until ? COMPARE(a->until, b->until) : COMPARE(a->cause.ts, b->cause.ts);
}

static int compare_works_waits(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->cause.ts, b->cause.ts);
}

void actor_settle_waits(struct actor *actor)
{
    int (*compare)(const void *, const void *) =
        actor->type == ACTOR_STREAM ? compare_works_waits : compare_waits;
    struct wait *waits = actor->waits.items;
    size_t count = actor->waits.count, rising = 1;
    while (rising < count && compare(&waits[rising - 1], &waits[rising]) <= 0)
        rising++;
    if (rising < count)
        vec_sort(&actor->waits, compare);
    for (size_t first = 0, end; actor->type == ACTOR_THREAD && first < count; first = end) {
        int64_t since = waits[first].since;
        for (end = first; end < count && waits[end].until == waits[first].until; end++)
            since = MIN(since, waits[end].since);
        for (size_t i = first; i < end; i++)
            waits[i].since = first ? MAX(since, waits[first - 1].until) : since;
    }
}

static void find_extent(struct graph *graph, struct filter window)
{
    const struct catalog *catalog = &graph->store->catalog;
    struct interval all = {INT64_MAX, INT64_MIN};
    int64_t events = 0;
    series_each (series, store_all_series(graph->store)) {
        const struct summary *summary = &series->root.summary;
        if (series->shape != SHAPE_SPAN && series->shape != SHAPE_SAMPLE)
            continue;
        all = (struct interval){MIN(all.from, summary->first_ts), MAX(all.to, summary->end)};
        events = wrapping_add(events, summary->count);
    }
    if (graph->is_recorded)
        all = (struct interval){0, MAX(all.to, catalog->end)};
    all = interval_within(all, (struct interval){-FURTHEST, FURTHEST});
    struct interval wanted = interval_within(all, (struct interval){window.min_end, window.max_ts});
    if (wanted.from > wanted.to)
        all = wanted = (struct interval){0};
    /* What a window waited for may lie outside of it. */
    int64_t margin = MAX(interval_length(wanted) / 2, NS_PER_S);
    graph->window = wanted;
    graph->extent =
        events <= EVENTS_READ_WHOLE
            ? all
            : interval_within(all, (struct interval){wanted.from - margin, wanted.to + margin});
}

static uint32_t programs_thread(const struct graph *graph)
{
    const struct catalog *catalog = &graph->store->catalog;
    int64_t pid = graph->is_recorded ? strtoll(catalog_meta(catalog, "pid"), NULL, 10) : 0;
    uint32_t found = NONE;
    vec_each (actor, &graph->actors) {
        const struct track *track = catalog_track(catalog, actor->track);
        if (pid && actor->type == ACTOR_THREAD && track->pid == pid && track->tid == pid &&
            (found == NONE || actor->life.from > graph_actor(graph, found)->life.from))
            found = graph_index(graph, actor);
    }
    return found;
}

/* How likely a thread is to be the one that drives its rank. */
static size_t weight_in_rank(const struct graph *graph, const struct actor *thread)
{
    size_t weight = thread->launch_count;
    vec_each (node, &thread->nodes)
        weight += (node_traits(graph, node) & IS_COMMUNICATION) != 0;
    const struct track *track = catalog_track(&graph->store->catalog, thread->track);
    return track->tid == track->pid ? 4 * weight + 1 : weight;
}

/* A job ends with its last rank, and not with its launcher. */
static void find_ends_of_ranks(struct graph *graph)
{
    struct map drivers = {0};
    vec_each (actor, &graph->actors) {
        int64_t rank = catalog_track(&graph->store->catalog, actor->track)->rank;
        const struct actor *known = map_get(&drivers, (uint64_t)rank);
        if (rank >= 0 && actor->type == ACTOR_THREAD &&
            (!known || weight_in_rank(graph, actor) >= weight_in_rank(graph, known)))
            map_put(&drivers, (uint64_t)rank, actor);
    }
    vec_each (actor, &graph->actors) {
        int64_t rank = catalog_track(&graph->store->catalog, actor->track)->rank;
        actor->ends_run = map_get(&drivers, (uint64_t)rank) == actor;
        if (actor->ends_run &&
            (graph->last == NONE || actor->life.to > graph_actor(graph, graph->last)->life.to))
            graph->main = graph->last = graph_index(graph, actor);
    }
    map_free(&drivers, NULL);
}

/* A recording ends with its program. An imported trace ends with its device work, or a thread that
 * launches some: others may only be the other tool's notes, as may a thread of one span. */
static void find_ends(struct graph *graph)
{
    size_t launches = 0, most_events = 0;
    graph->main = graph->last = NONE;
    if (graph->joins_ranks && graph->is_recorded)
        find_ends_of_ranks(graph);
    if (graph->last != NONE)
        return;
    graph->main = graph->last = programs_thread(graph);
    if (graph->last != NONE) {
        graph_actor(graph, graph->last)->ends_run = true;
        graph_actor(graph, graph->last)->life.to = graph->extent.to;
        return;
    }
    vec_each (actor, &graph->actors) {
        launches += actor->launch_count;
        if (actor->type == ACTOR_THREAD)
            most_events = MAX(most_events, actor->nodes.count);
    }
    vec_each (actor, &graph->actors) {
        bool is_note = actor->nodes.count + actor->samples.count == 1 && most_events >= MANY_EVENTS;
        actor->ends_run =
            actor->type == ACTOR_STREAM ||
            (actor->type == ACTOR_THREAD && (launches ? actor->launch_count > 0 : !is_note));
        if (!actor->ends_run)
            continue;
        if (graph->last == NONE || actor->life.to > graph_actor(graph, graph->last)->life.to)
            graph->last = graph_index(graph, actor);
        if (actor->type == ACTOR_THREAD &&
            (graph->main == NONE ||
             interval_length(actor->life) > interval_length(graph_actor(graph, graph->main)->life)))
            graph->main = graph_index(graph, actor);
    }
}

static struct graph *read_graph(struct store *store, struct filter window, bool joins_ranks)
{
    static void (*const stages[])(struct graph *) = {
        graph_read_spans,         graph_read_device_links, find_ends,
        graph_infer_device_waits, graph_read_thread_links, graph_infer_hand_offs,
        graph_infer_lifetimes,    graph_read_rank_links,   graph_infer_unseen_waits,
    };
    struct graph *graph = NEW(struct graph);
    graph->store = store;
    graph->joins_ranks = joins_ranks;
    graph->is_recorded =
        catalog_meta(&store->catalog, "pid") && !catalog_meta(&store->catalog, "format");
    path_names_init(&graph->names, store);
    find_extent(graph, window);
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        stages[i](graph);
        vec_each (actor, &graph->actors)
            actor_settle_waits(actor);
    }
    map_free(&graph->semaphores, NULL);
    return graph;
}

struct graph *graph_read(struct store *store, struct filter window)
{
    return read_graph(store, window, store_has_several_ranks(store));
}

struct graph *graph_read_ranks_apart(struct store *store, struct filter window)
{
    return read_graph(store, window, false);
}

void graph_free(struct graph *graph)
{
    vec_each (actor, &graph->actors) {
        vec_free(&actor->nodes);
        vec_free(&actor->waits);
        vec_free(&actor->samples);
        vec_free(&actor->call_stacks);
        vec_free(&actor->preempted);
        vec_free(&actor->asleep);
        vec_free(&actor->holding_gil);
        free(actor->launches);
    }
    vec_free(&graph->actors);
    vec_free(&graph->streams);
    free(graph->actor_of_track);
    path_names_free(&graph->names);
    free(graph);
}
