#include "analysis/path/replay.h"

#include <math.h>

#include "base/heap.h"

/* Times are kept as gains: how much earlier than in the recording a thing now happens. */
struct player {
    const struct actor *actor;
    const struct stretches *stretches;
    double *gains; /* at the end of each wait of a thread, or at the start of each piece of work */
    size_t done; /* of those */
    size_t waits_done; /* of a stream */
    int64_t next; /* the recorded time of the next */
};

struct replaying {
    const struct graph *graph;
    const struct scaling *scaling;
    struct player *players;
};

static const struct stretch *stretch_at(const struct stretches *all, int64_t ts)
{
    size_t after = FIRST_INDEX(all->count, i, all->items[i].ts > ts);
    return after ? &all->items[after - 1] : NULL;
}

static double gained_by(const struct player *thread, int64_t ts)
{
    const struct stretch *stretch = stretch_at(thread->stretches, ts);
    return stretch ? stretch->gained + (1 - stretch->factor) * (double)(ts - stretch->ts) : 0;
}

static double gain_within(const struct replaying *replaying, uint32_t name, int64_t start,
                          int64_t length)
{
    struct interval window = replaying->scaling->within;
    return start >= window.from && start < window.to
               ? (1 - replaying->scaling->of_name[name]) * (double)length
               : 0;
}

static double gain_of_thread(const struct player *thread, int64_t ts)
{
    const struct wait *waits = thread->actor->waits.items;
    size_t passed = thread->done;
    if (passed && waits[passed - 1].until > ts)
        passed = FIRST_INDEX(passed, i, waits[i].until > ts);
    if (!passed)
        return thread->done && waits->type == WAIT_TO_START ? thread->gains[0]
                                                            : gained_by(thread, ts);
    return thread->gains[passed - 1] + gained_by(thread, ts) -
           gained_by(thread, waits[passed - 1].until);
}

static double gain_at(const struct replaying *replaying, struct place place)
{
    const struct player *player = &replaying->players[place.actor];
    if (player->actor->type != ACTOR_STREAM)
        return gain_of_thread(player, place.ts);
    /* Only what takes no time can come before its cause has been played. */
    if (place.node >= player->done)
        return player->done ? player->gains[player->done - 1] : 0;
    const struct node *work = actor_node(player->actor, place.node);
    return player->gains[place.node] +
           gain_within(replaying, work->name, work->ts, place.ts - work->ts);
}

/* The latest of some causes: as recorded, and as replayed. Both count back from their effect. */
struct readiness {
    int64_t effect;
    double recorded, replayed;
};

static void add_cause(const struct replaying *replaying, struct readiness *ready,
                      struct place cause)
{
    if (cause.actor == NONE)
        return;
    double lead = (double)(ready->effect - cause.ts);
    ready->recorded = fmin(ready->recorded, lead);
    ready->replayed = fmin(ready->replayed, lead + gain_at(replaying, cause));
}

static int64_t gil_last_taken(const struct actor *thread, int64_t ts)
{
    const struct intervals *holds = &thread->holding_gil;
    size_t after = FIRST_INDEX(holds->count, i, holds->items[i].from > ts);
    return after ? holds->items[after - 1].from : INT64_MIN;
}

/* When a lock's holder had asked for it, and when it got it, as far as the trace tells. */
static struct interval acquisition_of(const struct actor *holder, const struct wait *wait)
{
    const int64_t slack = 200 * NS_PER_US;
    const struct wait *waits = holder->waits.items;
    size_t after = FIRST_INDEX(holder->waits.count, i, waits[i].until > wait->cause.ts);
    const struct node *section = actor_node(holder, thread_node_at(holder, wait->since));
    int64_t ts =
        section && llabs(section->end - wait->cause.ts) < slack ? section->ts : wait->since;
    /* A call that ends just before the release may have been made without the GIL. */
    if (wait->type == WAIT_FOR_GIL)
        ts = MAX(ts, gil_last_taken(holder, wait->cause.ts));
    /* A lock that was handed over not long before has hardly been free since. */
    int64_t earliest = wait->type == WAIT_FOR_GIL
                           ? wait->since
                           : MIN(ts, wait->since - 3 * (wait->cause.ts - wait->since));
    if (after && waits[after - 1].type == wait->type && waits[after - 1].until >= earliest - slack)
        return (struct interval){waits[after - 1].since, waits[after - 1].until};
    return (struct interval){ts, ts};
}

/* The order at a lock is only that of arrival. One who now comes before its holder did yields to
 * that later, and for no longer than the hold lasts. Gives the lead that it keeps at least. */
static double lead_at_lock(const struct replaying *replaying, const struct wait *wait,
                           double arrival)
{
    const struct player *holder = &replaying->players[wait->cause.actor];
    if ((wait->type != WAIT_FOR_LOCK && wait->type != WAIT_FOR_GIL) || !wait_blocked(wait) ||
        holder->actor->type != ACTOR_THREAD)
        return -INFINITY;
    struct interval asking = acquisition_of(holder->actor, wait);
    double gain = gain_of_thread(holder, asking.from);
    double hold = (double)(wait->cause.ts - asking.to) - gained_by(holder, wait->cause.ts) +
                  gained_by(holder, asking.to);
    bool came_first = (double)(wait->until - MIN(asking.from, wait->since)) + gain >= arrival;
    return came_first ? -INFINITY : arrival - hold;
}

/* The wait by which the holder had got the lock, if that ended while this one lasted. */
static const struct wait *earlier_hand_over(const struct graph *graph, const struct wait *wait)
{
    const struct actor *holder = graph_actor(graph, wait->cause.actor);
    const struct wait *waits = holder->waits.items;
    if (wait->type != WAIT_FOR_LOCK || holder->type != ACTOR_THREAD)
        return NULL;
    size_t after = FIRST_INDEX(holder->waits.count, i, waits[i].until > wait->cause.ts);
    return after && waits[after - 1].type == wait->type && waits[after - 1].cause.ts > wait->since
               ? &waits[after - 1]
               : NULL;
}

/* A link names only the last holder. If that one now comes at another time, those before it are
 * still in the way. */
static double lead_behind_earlier_holders(const struct replaying *replaying, struct wait wait,
                                          double arrival)
{
    enum { MOST_HOLDERS = 16 };
    double lead = INFINITY;
    const struct wait *earlier;
    for (int i = 0; i < MOST_HOLDERS && (earlier = earlier_hand_over(replaying->graph, &wait));
         i++) {
        struct readiness ready = {wait.until, INFINITY, INFINITY};
        wait.cause = earlier->cause;
        add_cause(replaying, &ready, wait.cause);
        lead = fmin(lead, fmax(ready.replayed, lead_at_lock(replaying, &wait, arrival)));
    }
    return lead;
}

static void play_wait(const struct replaying *replaying, struct player *thread)
{
    const struct wait *waits = thread->actor->waits.items, *first = &waits[thread->done];
    struct readiness ready = {first->until, INFINITY, INFINITY};
    size_t end = thread->done;
    if (first->type != WAIT_TO_START)
        add_cause(replaying, &ready,
                  (struct place){graph_index(replaying->graph, thread->actor), NONE, first->since});
    double arrival = ready.replayed;
    for (; end < thread->actor->waits.count && waits[end].until == first->until; end++)
        add_cause(replaying, &ready, waits[end].cause);
    ready.replayed = fmax(ready.replayed, lead_at_lock(replaying, &waits[end - 1], arrival));
    ready.replayed =
        fmin(ready.replayed, lead_behind_earlier_holders(replaying, waits[end - 1], arrival));
    const struct stretch *stretch = stretch_at(thread->stretches, first->since);
    if (stretch && isfinite(arrival))
        ready.replayed = arrival - stretch->wait_factor * (arrival - ready.replayed);
    int64_t woken = MAX(first->since, waits[end - 1].cause.ts);
    double gain = ready.replayed - ready.recorded + gained_by(thread, first->until) -
                  gained_by(thread, woken);
    while (thread->done < end)
        thread->gains[thread->done++] = gain;
}

static void play_work(const struct replaying *replaying, struct player *player)
{
    const struct graph *graph = replaying->graph;
    const struct actor *stream = player->actor;
    uint32_t work = (uint32_t)player->done;
    struct readiness ready = {actor_node(stream, work)->ts, INFINITY, INFINITY};
    struct place launch = work_launch_place(graph, stream, work);
    add_cause(replaying, &ready, launch);
    add_cause(replaying, &ready, work_turn_place(graph, stream, work));
    for (; player->waits_done < stream->waits.count &&
           stream->waits.items[player->waits_done].node == work;
         player->waits_done++)
        add_cause(replaying, &ready, stream->waits.items[player->waits_done].cause);
    if (isinf(ready.recorded)) {
        player->gains[work] = graph->main == NONE
                                  ? 0
                                  : gain_of_thread(&replaying->players[graph->main], ready.effect);
    } else {
        int64_t gap = (int64_t)ready.recorded;
        uint32_t name = launch.ts == ready.effect - gap ? NAME_LAUNCH_LATENCY : NAME_QUEUE_GAP;
        player->gains[work] =
            ready.replayed - ready.recorded + gain_within(replaying, name, ready.effect, gap);
    }
    player->done++;
}

static bool find_next(struct player *player)
{
    const struct actor *actor = player->actor;
    bool is_stream = actor->type == ACTOR_STREAM;
    if (player->done == (is_stream ? actor->nodes.count : actor->waits.count))
        return false;
    player->next =
        is_stream ? actor->nodes.items[player->done].ts : actor->waits.items[player->done].until;
    return true;
}

static bool comes_first(const void *left, const void *right)
{
    const struct player *a = left, *b = right;
    return a->next != b->next ? a->next < b->next : a->actor->type < b->actor->type;
}

static void play_all(const struct replaying *replaying)
{
    struct heap waiting = {.precedes = comes_first};
    for (size_t i = 0; i < replaying->graph->actors.count; i++)
        if (find_next(&replaying->players[i]))
            heap_push(&waiting, &replaying->players[i]);
    for (struct player *player; (player = heap_top(&waiting));) {
        (player->actor->type == ACTOR_STREAM ? play_work : play_wait)(replaying, player);
        if (find_next(player))
            heap_sink_top(&waiting);
        else
            heap_pop(&waiting);
    }
    vec_free(&waiting.nodes);
}

static double gain_at_end(const struct replaying *replaying)
{
    const struct graph *graph = replaying->graph;
    struct readiness ready = {graph->extent.to, INFINITY, INFINITY};
    vec_each (actor, &graph->actors) {
        uint32_t index = graph_index(graph, actor);
        if (actor->ends_run && actor->type == ACTOR_THREAD)
            add_cause(replaying, &ready, (struct place){index, NONE, actor->life.to});
        for (uint32_t i = 0;
             actor->ends_run && actor->type == ACTOR_STREAM && i < actor->nodes.count; i++)
            add_cause(replaying, &ready, (struct place){index, i, actor_node(actor, i)->end});
    }
    return isinf(ready.recorded) ? 0 : ready.replayed - ready.recorded;
}

struct path_gain {
    const struct replaying *replaying;
    double sum;
};

static void add_gain(const struct piece *piece, void *context)
{
    struct path_gain *gain = context;
    const struct replaying *replaying = gain->replaying;
    const struct player *player =
        piece->segment ? &replaying->players[piece->segment->actor] : NULL;
    if (player && player->actor->type == ACTOR_THREAD)
        gain->sum += gained_by(player, piece->time.to) - gained_by(player, piece->time.from);
    else
        gain->sum +=
            gain_within(replaying, piece->name, piece->time.from, interval_length(piece->time));
}

struct replayed replay(const struct path *path, const struct scaling *scaling)
{
    const struct graph *graph = path->graph;
    struct replaying replaying = {graph, scaling,
                                  xcalloc(graph->actors.count + 1, sizeof(struct player))};
    struct path_gain on_path = {&replaying};
    vec_each (actor, &graph->actors) {
        uint32_t index = graph_index(graph, actor);
        size_t count = actor->type == ACTOR_STREAM ? actor->nodes.count : actor->waits.count;
        replaying.players[index] =
            (struct player){actor, &scaling->of_actor[index], xcalloc(count + 1, sizeof(double))};
    }
    play_all(&replaying);
    path_visit(path, graph->window, add_gain, &on_path);
    struct replayed result = {gain_at_end(&replaying), on_path.sum};
    for (size_t i = 0; i < graph->actors.count; i++)
        free(replaying.players[i].gains);
    free(replaying.players);
    return result;
}
