/* Finds a report's actors, and reads their spans, samples and states. */
#include <math.h>

#include "analysis/path/silences.h"
#include "analysis/span_args.h"
#include "model/python.h"

#define NO_ACTIVITY (KIND_BIT(KIND_CPU) | KIND_BIT(KIND_CORE) | KIND_BIT(KIND_THREAD_STATE))

struct series_list {
    const struct series **items;
    size_t count, capacity;
};

static uint32_t add_actor(struct graph *graph, enum actor_type type, uint32_t track)
{
    const struct catalog *catalog = &graph->store->catalog;
    uint32_t *known = &graph->actor_of_track[track];
    if (*known != NONE)
        return *known;
    *known = (uint32_t)graph->actors.count;
    *vec_push(&graph->actors) = (struct actor){type,
                                               track,
                                               track_ancestor(catalog, track, "process"),
                                               track_ancestor(catalog, track, "device"),
                                               {INT64_MAX, INT64_MIN}};
    if (type == ACTOR_STREAM)
        *vec_push(&graph->streams) = *known;
    return *known;
}

static uint32_t actor_of(struct graph *graph, const struct series *series)
{
    const struct catalog *catalog = &graph->store->catalog;
    uint32_t stream = track_ancestor(catalog, series->track, "stream");
    uint32_t thread = track_ancestor(catalog, series->track, "thread");
    uint32_t process = track_ancestor(catalog, series->track, "process");
    bool is_span = series->shape == SHAPE_SPAN;
    if (!series_holds_events(graph->store, series) || (!is_span && series->shape != SHAPE_SAMPLE))
        return NONE;
    if (track_ancestor(catalog, series->track, "device"))
        return stream && is_span && (catalog_track(catalog, series->track)->flags & TRACK_ROLLS_UP)
                   ? add_actor(graph, ACTOR_STREAM, stream)
                   : NONE;
    if (thread)
        return add_actor(graph, ACTOR_THREAD, thread);
    return process && (series->kinds & (KIND_BIT(KIND_RANGE) | KIND_BIT(KIND_FRAME))) && is_span
               ? add_actor(graph, ACTOR_ASIDE, process)
               : NONE;
}

static void live_through(struct actor *actor, struct interval time)
{
    actor->life = (struct interval){MIN(actor->life.from, time.from), MAX(actor->life.to, time.to)};
}

static struct interval time_of(const struct graph *graph, const struct row *row)
{
    int64_t from = MIN(MAX(row->ts, graph->extent.from), graph->extent.to);
    return (struct interval){from, MIN(MAX(row_end(row), from), graph->extent.to)};
}

static struct filter filter_of(const struct graph *graph)
{
    return filter_by_time(graph->extent.from, graph->extent.to);
}

static void nest(const struct graph *graph, struct actor *thread, struct node *node)
{
    const unsigned inherited = NODE_IN_CALL | NODE_IN_INPUT | NODE_IN_COLLECTIVE;
    unsigned traits = node_traits(graph, node);
    node->outer = (uint32_t)(node - thread->nodes.items) - 1;
    while (node->outer != NONE &&
           thread->nodes.items[node->outer].end < MAX(node->end, node->ts + 1))
        node->outer = thread->nodes.items[node->outer].outer;
    struct node *outer = actor_node(thread, node->outer);
    if (outer) {
        outer->flags |= NODE_HAS_INNER;
        node->flags |= outer->flags & inherited;
    }
    node->flags |= (node_kind(graph, node) == KIND_API ? NODE_IN_CALL : 0) |
                   (traits & IS_INPUT ? NODE_IN_INPUT : 0) |
                   (traits & IS_COMMUNICATION ? NODE_IN_COLLECTIVE : 0);
    thread->has_os_calls |= node_kind(graph, node) == KIND_OS;
}

static void queue(const struct graph *graph, struct actor *stream, struct node *work)
{
    const struct catalog *catalog = &graph->store->catalog;
    uint32_t previous = (uint32_t)(work - stream->nodes.items) - 1;
    work->before = NONE;
    if (node_kind(graph, work) == KIND_MEMCPY &&
        strstr(catalog_track(catalog, event_track(work->id))->name, "pageable"))
        work->flags |= NODE_PAGEABLE;
    if (previous == NONE || (catalog_track(catalog, stream->track)->flags & TRACK_UNORDERED))
        return;
    const struct node *other = actor_node(stream, work[-1].before);
    work->before = other && other->end > work[-1].end ? work[-1].before : previous;
}

static void add_state(struct graph *graph, struct actor *thread, const struct row *row)
{
    const char *state = graph_name(graph, path_name_of_span(&graph->names, row, false))->text;
    if (strcmp(state, "Unscheduled") == 0)
        intervals_add(&thread->preempted, time_of(graph, row));
    else if (strcmp(state, "Waiting") == 0)
        intervals_add(&thread->asleep, time_of(graph, row));
}

static struct node *add_span(struct graph *graph, struct actor *actor, const struct row *row)
{
    struct interval time = time_of(graph, row);
    uint32_t name = path_name_of_span(&graph->names, row, actor->type == ACTOR_STREAM);
    if (row->kind == KIND_OTHER && strcmp(graph_name(graph, name)->text, GIL_HOLDING) == 0) {
        intervals_add(&actor->holding_gil, time);
        return NULL;
    }
    /* A damaged file may be out of order. */
    if (actor->nodes.count &&
        (time.from < vec_last(&actor->nodes).ts || actor->nodes.count == NONE))
        return NULL;
    struct node *node = vec_push(&actor->nodes);
    *node = (struct node){time.from, time.to, row->id & ((UINT64_C(1) << 53) - 1),
                          row->flags & (ROW_UNFINISHED | ROW_CLIPPED) ? NODE_DOUBTFUL : 0, name};
    (actor->type == ACTOR_STREAM ? queue : nest)(graph, actor, node);
    if (row->stack && actor->type == ACTOR_THREAD)
        *vec_push(&actor->call_stacks) =
            (struct call_stack){(uint32_t)actor->nodes.count - 1, row->stack};
    return node;
}

static int64_t number_of(const struct merge_source *source, const char *key)
{
    struct span_args args = {&key, 1};
    struct cell cell;
    span_args_read(&args, &source->cursor, source->row, &cell);
    return cell.type == CELL_INT ? cell.integer : 0;
}

static void note_object(struct graph *graph, struct node *call, const struct merge_source *source)
{
    unsigned traits = node_traits(graph, call);
    int64_t address = traits & IS_SEMAPHORE ? number_of(source, "address") : 0;
    if (address)
        map_put(&graph->semaphores, source->row->id, (void *)(uintptr_t)address);
    if ((traits & IS_IO) && call->end - call->ts >= LONG_SILENCE && number_of(source, "pipe"))
        call->flags |= NODE_ON_PIPE;
}

static void read_spans(struct graph *graph, struct actor *actor, const struct series_list *all)
{
    struct merge merge;
    merge_init(&merge);
    vec_each (series, all) {
        merge.skips_args = !((*series)->kinds & KIND_BIT(KIND_OS));
        if ((*series)->shape == SHAPE_SPAN)
            merge_add(&merge, graph->store, *series, filter_of(graph));
    }
    for (const struct merge_source *next; (next = merge_next(&merge));) {
        const struct row *row = next->row;
        struct node *node = NULL;
        if (!catalog_track(&graph->store->catalog, event_track(row->id)) ||
            (actor->type == ACTOR_THREAD && (row->flags & ROW_DETACHED)))
            continue;
        live_through(actor, time_of(graph, row));
        if (row->kind == KIND_THREAD_STATE)
            add_state(graph, actor, row);
        else if (!(KIND_BIT(row->kind) & NO_ACTIVITY))
            node = add_span(graph, actor, row);
        if (node && !next->cursor.skips_args)
            note_object(graph, node, next);
    }
    merge_free(&merge);
    intervals_settle(&actor->preempted);
    intervals_settle(&actor->asleep);
    intervals_settle(&actor->holding_gil);
}

/* Samples that weigh cycles or the like are taken to come at the usual rate. */
static void read_samples(struct graph *graph, struct actor *thread, const struct series_list *all)
{
    const struct series *chosen = NULL;
    vec_each (series, all)
        if ((*series)->shape == SHAPE_SAMPLE &&
            (!chosen || series_has_sampled_time(graph->store, *series, "python")))
            chosen = *series;
    if (!chosen)
        return;
    thread->samples_python = series_has_sampled_time(graph->store, chosen, "python");
    uint32_t label = (uint32_t)chosen->root.summary.longest_label;
    bool weighs_time = strcmp(store_label(graph->store, label).name, "ns") == 0;
    struct cursor cursor;
    cursor_open(&cursor, graph->store, chosen, filter_of(graph));
    cursor.skips_args = true;
    cursor.keeps_blocks = false;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        double weight = weighs_time ? fmin(fmax(row->number, 0), NS_PER_S) : NS_PER_MS;
        int64_t ts = time_of(graph, row).from;
        if ((row->flags & ROW_UNTIMED) ||
            (thread->samples.count && ts < vec_last(&thread->samples).ts))
            continue;
        *vec_push(&thread->samples) = (struct sample){ts, row->stack, (uint32_t)weight};
        live_through(thread, (struct interval){ts, ts});
    }
    cursor_close(&cursor);
}

void graph_read_spans(struct graph *graph)
{
    const struct catalog *catalog = &graph->store->catalog;
    VEC(struct series_list) lists = {0};
    graph->actor_of_track = xmalloc((catalog->tracks.count + 1) * sizeof(uint32_t));
    memset(graph->actor_of_track, 0xff, (catalog->tracks.count + 1) * sizeof(uint32_t));
    series_each (series, store_all_series(graph->store)) {
        struct filter filter = filter_of(graph);
        uint32_t actor =
            filter_may_pass(&filter, &series->root.summary) ? actor_of(graph, series) : NONE;
        vec_extend(&lists, graph->actors.count);
        if (actor < lists.count)
            *vec_push(&lists.items[actor]) = series;
    }
    vec_each (track, &catalog->tracks) {
        uint32_t inherited = track->id ? graph->actor_of_track[track->parent] : NONE;
        if (inherited != NONE && graph->actor_of_track[track->id] == NONE &&
            graph_actor(graph, inherited)->type != ACTOR_ASIDE)
            graph->actor_of_track[track->id] = inherited;
    }
    vec_each (list, &lists) {
        struct actor *actor = &graph->actors.items[list - lists.items];
        read_spans(graph, actor, list);
        read_samples(graph, actor, list);
        if (actor->life.from > actor->life.to)
            actor->life = (struct interval){graph->extent.from, graph->extent.from};
        if (actor->type == ACTOR_STREAM) {
            actor->launches = xmalloc((actor->nodes.count + 1) * sizeof(struct launch));
            memset(actor->launches, 0xff, actor->nodes.count * sizeof(struct launch));
        }
        vec_free(list);
    }
    vec_free(&lists);
    path_names_shorten(&graph->names);
}
