#include "analysis/answer/symptoms.h"

#include "analysis/answer/device_habits.h"

#define LONG_KERNEL (50 * NS_PER_US)

struct sorting {
    struct symptoms *symptoms;
    const struct path *path;
    const struct graph *graph;
    struct device_habits habits;
    struct intervals starving; /* when a thread waited for another to give it input */
    const struct piece *piece;
    int64_t left; /* of the piece's time */

    const struct segment *segment;
    /* A sync leaves the device idle for as long as the host could have run ahead without it. */
    struct piece sync;
    int64_t lead_lost;
};

static int64_t claim(struct sorting *sorting, enum symptom symptom, int64_t time)
{
    time = MIN(time, sorting->left);
    sorting->left -= time;
    ledger_add(&sorting->symptoms->of[symptom], sorting->piece, time);
    return time;
}

static void claim_if(struct sorting *sorting, enum symptom symptom, bool fits)
{
    claim(sorting, symptom, fits ? sorting->left : 0);
}

static int64_t overlap(const struct sorting *sorting, const struct intervals *set)
{
    return set->count ? intervals_overlap(set, sorting->piece->time) : 0;
}

static struct piece piece_of(const struct actor *actor, const struct node *node)
{
    return (struct piece){node_time(node), NULL, actor, node, node->name, NONE};
}

static void enter_segment(struct sorting *sorting, const struct piece *piece)
{
    const struct segment *segment = sorting->segment = piece->segment;
    if (!segment || piece->actor->type != ACTOR_THREAD || segment->node == NONE)
        return;
    const struct wait *wait = &piece->actor->waits.items[segment->node];
    const struct node *call = actor_node(piece->actor, wait->node);
    if (!call)
        return;
    struct piece waiting = piece_of(piece->actor, call);
    unsigned traits = node_traits(sorting->graph, call);
    if (wait->type == WAIT_FOR_WORK && (traits & (IS_SYNC | IS_COPY_CALL))) {
        sorting->sync = waiting;
        sorting->lead_lost = wait->until - wait->since;
    } else if (wait->type == WAIT_FOR_LOCK) {
        ledger_add(&sorting->symptoms->through[SYMPTOM_LOCK], &waiting,
                   wait->cause.ts - wait->since);
    }
}

static void claim_input(struct sorting *sorting)
{
    const struct piece *piece = sorting->piece;
    const struct node *range = piece->actor->type == ACTOR_THREAD ? piece->node : NULL,
                      *input = NULL;
    bool has_device = sorting->graph->streams.count;
    for (; range && (range->flags & NODE_IN_INPUT); range = actor_node(piece->actor, range->outer))
        if (node_traits(sorting->graph, range) & (has_device ? IS_INPUT : IS_LOADER))
            input = range;
    /* A range that only has a likely name may as well hold the copies to the device. */
    if (input && (!(piece->node->flags & NODE_IN_CALL) ||
                  (node_traits(sorting->graph, input) & IS_LOADER))) {
        struct piece whole = piece_of(piece->actor, input);
        ledger_add(&sorting->symptoms->through[SYMPTOM_INPUT], &whole,
                   claim(sorting, SYMPTOM_INPUT, sorting->left));
    }
    if (piece->actor->type == ACTOR_THREAD && !piece->actor->launch_count)
        claim(sorting, SYMPTOM_INPUT, overlap(sorting, &sorting->starving));
}

/* The trace does not tell what work reads and writes. Work of different threads, or kernels that
 * each leave most of the GPU idle, are the likeliest to be independent. */
static int64_t serialised_time(struct sorting *sorting)
{
    const struct piece *piece = sorting->piece;
    const struct node *work = piece->node, *before = actor_node(piece->actor, work->before);
    if (piece->segment->cause != CAUSE_TURN || !before)
        return 0;
    uint32_t own = piece->actor->launches[piece->segment->node].thread;
    uint32_t other = piece->actor->launches[work->before].thread;
    int64_t shorter = MIN(work->end - work->ts, before->end - before->ts);
    bool are_narrow = shorter >= LONG_KERNEL && work->name != before->name &&
                      device_habits_shape(&sorting->habits, work) == KERNEL_NARROW &&
                      device_habits_shape(&sorting->habits, before) == KERNEL_NARROW;
    return are_narrow || (own != other && own != NONE && other != NONE) ? shorter : 0;
}

static enum bound sort_work(struct sorting *sorting, unsigned traits)
{
    const struct piece *piece = sorting->piece;
    sorting->lead_lost = 0;
    if (traits & (IS_COPY | IS_COMMUNICATION)) {
        claim(sorting,
              traits & IS_COMMUNICATION            ? SYMPTOM_COMMUNICATION
              : piece->node->flags & NODE_PAGEABLE ? SYMPTOM_PAGEABLE_COPY
                                                   : SYMPTOM_COPY,
              strstr(graph_name(sorting->graph, piece->name)->text, "Device-to-Device")
                  ? 0
                  : device_habits_exposed(&sorting->habits, piece->actor, piece->time));
        return traits & IS_COMMUNICATION ? BOUND_COMMUNICATION : BOUND_TRANSFERS;
    }
    claim(sorting, SYMPTOM_SERIAL, serialised_time(sorting));
    claim_if(sorting, SYMPTOM_OCCUPANCY,
             piece->node->end - piece->node->ts >= LONG_KERNEL &&
                 device_habits_shape(&sorting->habits, piece->node) != KERNEL_FULL);
    return BOUND_DEVICE;
}

static void claim_idle_device(struct sorting *sorting)
{
    const struct piece *piece = sorting->piece;
    if (piece->time.from >= sorting->habits.active.to)
        return;
    /* After a sync, a launch's latency is exposed however short the wait was. */
    bool is_latency = piece->actor->type == ACTOR_STREAM && sorting->lead_lost;
    int64_t time =
        claim(sorting, SYMPTOM_SYNC, is_latency ? sorting->left : MAX(sorting->lead_lost - 1, 0));
    ledger_add(&sorting->symptoms->through[SYMPTOM_SYNC], &sorting->sync, time);
    sorting->lead_lost -= is_latency ? 0 : time;
    claim(sorting, SYMPTOM_LAUNCH, overlap(sorting, &sorting->habits.tiny_runs));
}

static enum bound sort_host(struct sorting *sorting, unsigned traits)
{
    const struct piece *piece = sorting->piece;
    const struct node *node = piece->node, *call = node;
    while (call && (call->flags & NODE_IN_CALL) && node_kind(sorting->graph, call) != KIND_API)
        call = actor_node(piece->actor, call->outer);
    bool is_in_call = node && (node->flags & NODE_IN_CALL);
    bool is_collective =
        node && (node->flags & NODE_IN_COLLECTIVE) && !sorting->graph->streams.count;
    traits = is_in_call && call ? node_traits(sorting->graph, call) : traits;
    bool is_copying = (traits & IS_COPY_CALL) && call && (call->flags & NODE_AWAITS_WORK) &&
                      !overlap(sorting, &sorting->habits.tiny_runs);
    bool is_idle = traits & (IS_SLEEP | IS_WAIT_FOR_THREAD) && !(traits & IS_LOCK) &&
                   (piece->segment->node == NONE ||
                    piece->time.from >= piece->actor->waits.items[piece->segment->node].until);

    if (traits & IS_PRESENTATION)
        return BOUND_PRESENTATION;
    claim_if(sorting, SYMPTOM_ALLOCATION,
             (traits & IS_ALLOCATION) &&
                 interval_length(interval_within(piece->time, sorting->habits.active)));
    claim_if(sorting, SYMPTOM_COPY, is_copying);
    claim_if(sorting, SYMPTOM_COMMUNICATION, is_collective);
    claim_if(sorting, SYMPTOM_IO, traits & IS_IO);
    claim_if(sorting, SYMPTOM_SLEEP, is_idle);
    claim_idle_device(sorting);
    if (!is_in_call && sorting->left)
        claim(sorting, SYMPTOM_HOST,
              interval_length(interval_within(piece->time, sorting->habits.active)) -
                  overlap(sorting, &sorting->habits.busy));
    if (is_idle && (traits & IS_WAIT_FOR_THREAD))
        sorting->symptoms->inferred +=
            interval_length(piece->time) - overlap(sorting, &sorting->path->inferred);
    return is_collective               ? BOUND_COMMUNICATION
           : is_copying                ? BOUND_TRANSFERS
           : is_idle || traits & IS_IO ? BOUND_IO
                                       : BOUND_HOST;
}

/* A stream's time between two pieces of work. */
static enum bound sort_gap(struct sorting *sorting, unsigned traits)
{
    const struct piece *piece = sorting->piece;
    bool is_tiny = overlap(sorting, &sorting->habits.tiny_runs);
    if ((traits & IS_COPY_CALL) && !is_tiny && !path_is_stall(piece->segment, piece->node)) {
        claim_if(sorting, SYMPTOM_COPY, true);
        return BOUND_TRANSFERS;
    }
    if (piece->node && path_is_stall(piece->segment, piece->node))
        return BOUND_DEVICE;
    claim_idle_device(sorting);
    return is_tiny || piece->name != NAME_QUEUE_GAP ? BOUND_HOST : BOUND_DEVICE;
}

static void sort_piece(const struct piece *piece, void *context)
{
    struct sorting *sorting = context;
    struct symptoms *symptoms = sorting->symptoms;
    unsigned traits = graph_name(sorting->graph, piece->name)->traits;
    int64_t time = interval_length(piece->time);
    sorting->piece = piece;
    sorting->left = time;
    ledger_add(&symptoms->all, piece, time);
    if (!piece->actor) {
        symptoms->bounds[BOUND_HOST] += time;
        return;
    }
    if (piece->segment != sorting->segment)
        enter_segment(sorting, piece);

    int64_t behind_gil = traits & IS_GIL ? time : overlap(sorting, &sorting->path->behind_gil);
    int64_t behind_lock = traits & IS_LOCK && !(piece->node->flags & NODE_IN_CALL)
                              ? time
                              : overlap(sorting, &sorting->path->behind_lock);
    int64_t locked = MAX(behind_gil, behind_lock);
    if (!piece->is_work)
        claim_input(sorting);
    claim(sorting, SYMPTOM_GIL, behind_gil);
    claim(sorting, SYMPTOM_LOCK, behind_lock);
    int64_t inferred = symptoms->inferred;
    enum bound bound = (piece->actor->type == ACTOR_THREAD ? sort_host
                        : piece->is_work                   ? sort_work
                                                           : sort_gap)(sorting, traits);
    symptoms->bounds[BOUND_LOCKS] += locked;
    symptoms->bounds[bound] += time - locked;
    ledger_add(&symptoms->of[SYMPTOM_PREEMPTION], piece,
               overlap(sorting, &piece->actor->preempted));
    symptoms->inferred = piece->node && (piece->node->flags & NODE_DOUBTFUL)
                             ? inferred + time
                             : symptoms->inferred + overlap(sorting, &sorting->path->inferred);
}

/* Either it waits within a loader, or it feeds a device and waits for one that does not. */
static bool is_starving(const struct graph *graph, const struct actor *thread,
                        const struct wait *wait)
{
    const struct node *node = wait->type == WAIT_FOR_THREAD ? actor_node(thread, wait->node) : NULL;
    if (node && thread->launch_count && node_kind(graph, node) == KIND_OS)
        return !graph_actor(graph, wait->cause.actor)->launch_count;
    while (node && (node->flags & NODE_IN_INPUT) && !(node_traits(graph, node) & IS_LOADER))
        node = actor_node(thread, node->outer);
    return node && (node->flags & NODE_IN_INPUT);
}

void symptoms_find(struct symptoms *symptoms, const struct path *path, struct interval scope)
{
    struct sorting sorting = {symptoms, path, path->graph, device_habits_find(path->graph, scope)};
    *symptoms = (struct symptoms){0};
    /* A thread that submits frames waits for the rest of its engine, which is no input. */
    bool has_frames =
        input_has_kinds(&(struct analysis_input){&path->graph->store, 1}, KIND_BIT(KIND_FRAME));
    vec_each (thread, &path->graph->actors)
        vec_each (wait, &thread->waits)
            if (!has_frames && is_starving(path->graph, thread, wait))
                intervals_add(&sorting.starving, (struct interval){wait->since, wait->cause.ts});
    intervals_settle(&sorting.starving);
    path_visit(path, scope, sort_piece, &sorting);
    vec_free(&sorting.starving);
    symptoms->through[SYMPTOM_LAUNCH] = sorting.habits.tiny_work;
    sorting.habits.tiny_work = (struct ledger){0};
    device_habits_free(&sorting.habits);
    ledger_sort(&symptoms->all);
    for (size_t i = 0; i < SYMPTOM_COUNT; i++) {
        ledger_sort(&symptoms->of[i]);
        ledger_sort(&symptoms->through[i]);
    }
}

void symptoms_free(struct symptoms *symptoms)
{
    ledger_free(&symptoms->all);
    for (size_t i = 0; i < SYMPTOM_COUNT; i++) {
        ledger_free(&symptoms->of[i]);
        ledger_free(&symptoms->through[i]);
    }
}
