/* A thread that was silent, and went on just after another had written, ended or fallen silent, is
 * taken to have waited for that; or else for one that ran meanwhile. So the path crosses sockets,
 * stdio, futures and OpenMP's barriers, and reaches autograd's thread in a trace that has no OS
 * calls. */
#include "analysis/path/path.h"
#include "analysis/path/silences.h"

#define USUAL_WAKE_UP (100 * NS_PER_US)
#define SLOWEST_WAKE_UP NS_PER_MS
/* From a process's last event to the closing of its pipes. */
#define SLOWEST_EXIT (20 * NS_PER_MS)
#define RECENT (10 * NS_PER_MS)

enum { MOST_SIGNALS_SEARCHED = 64 };

struct signal {
    int64_t ts;
    int64_t previous; /* the thread's last of this type */
    uint32_t thread;
    enum signal_type type;
};

struct signals {
    struct signal *items;
    size_t count, capacity;
};

struct hand_offs {
    struct graph *graph;
    struct signals signals, runs; /* the second has each sample of work */
};

static bool sample_works(struct graph *graph, const struct actor *thread,
                         const struct sample *sample)
{
    const struct node *node = actor_node(thread, thread_node_at(thread, sample->ts));
    return !sample_spins(graph, sample) &&
           !(node && (node_kind(graph, node) == KIND_OS || (node_traits(graph, node) & IS_GIL)));
}

static void add_signals(struct hand_offs *all, const struct actor *thread)
{
    uint32_t index = graph_index(all->graph, thread);
    int64_t previous = INT64_MIN;
    vec_each (node, &thread->nodes) {
        unsigned traits = node->flags & NODE_IN_CALL ? 0 : node_traits(all->graph, node);
        if (traits & IS_SENDING) {
            *vec_push(&all->signals) = (struct signal){node->ts, previous, index, SIGNAL_SENT};
            previous = node->ts;
        }
        if ((traits & IS_WAIT_FOR_THREAD) && !(traits & IS_LOCK))
            *vec_push(&all->signals) = (struct signal){node->ts, INT64_MIN, index, SIGNAL_PAUSED};
    }
    *vec_push(&all->signals) = (struct signal){thread->life.to, INT64_MIN, index, SIGNAL_ENDED};
    vec_each (sample, &thread->samples)
        if (all->graph->is_recorded && sample_works(all->graph, thread, sample))
            *vec_push(&all->runs) = (struct signal){sample->ts, .thread = index};
}

static bool ends_silence(const struct graph *graph, const struct signal *signal,
                         const struct silence *silence)
{
    const struct actor *waiter = graph_actor(graph, silence->thread);
    const struct actor *sender = graph_actor(graph, signal->thread);
    int64_t middle = silence->time.from + interval_length(silence->time) / 2;
    if (!(signal->type & silence->ended_by) || sender == waiter || signal->ts <= middle)
        return false;
    bool is_exit = signal->type == SIGNAL_ENDED && sender->process != waiter->process;
    if (llabs(silence->time.to - signal->ts) >
        MAX(SLOWEST_WAKE_UP, is_exit ? interval_length(silence->time) / 10 : 0))
        return false;
    /* One that writes all the time is no evidence. */
    if (signal->type == SIGNAL_SENT)
        return signal->ts <= silence->time.to && signal->previous < middle;
    if (sender->process != waiter->process)
        return is_exit && waiter->has_os_calls;
    /* The woken thread may take its waker's CPU before that can pause. */
    struct interval around = {silence->time.to - LONG_SILENCE, signal->ts};
    return (silence->ended_by & SIGNAL_PAUSED) &&
           (signal->ts <= silence->time.to || (intervals_overlap(&sender->preempted, around) &&
                                               !thread_wait_at(sender, around.from)));
}

static struct place find_signal(const struct hand_offs *all, const struct silence *silence,
                                int64_t earliest)
{
    const struct signal *signals = all->signals.items, *found = NULL;
    int64_t until = silence->time.to;
    size_t at = FIRST_INDEX(all->signals.count, i, signals[i].ts > until + SLOWEST_WAKE_UP);
    for (int tries = 0; at-- > 0 && signals[at].ts >= until - SLOWEST_EXIT &&
                        signals[at].ts > earliest && tries < MOST_SIGNALS_SEARCHED;
         tries++)
        if (ends_silence(all->graph, &signals[at], silence) && (!found || found->ts > until))
            found = &signals[at];
    return found ? (struct place){found->thread, NONE, MIN(found->ts, until)}
                 : (struct place){NONE};
}

/* The one sample of a thread that mostly sleeps does not stand for its sleep. */
static struct interval waking_time(const struct graph *graph, const struct actor *thread,
                                   size_t sample)
{
    enum { MOST_SPANS_SEARCHED = 8 };
    struct interval time = sample_time(thread, sample);
    uint32_t at = actor_latest_node(thread, time.to);
    for (int tries = 0; at != NONE && tries < MOST_SPANS_SEARCHED; at--, tries++)
        if (node_kind(graph, actor_node(thread, at)) == KIND_OS &&
            interval_length(node_time(actor_node(thread, at))) >= LONG_SILENCE)
            time.from = MAX(time.from, actor_node(thread, at)->end);
    return time;
}

static int64_t time_worked(struct graph *graph, const struct actor *thread, struct interval time)
{
    const struct sample *samples = thread->samples.items;
    int64_t sum = 0;
    for (size_t at = FIRST_INDEX(thread->samples.count, i, samples[i].ts > time.from);
         at < thread->samples.count && sample_time(thread, at).from < time.to; at++)
        if (sample_works(graph, thread, &samples[at]))
            sum += interval_length(interval_within(waking_time(graph, thread, at), time));
    return sum;
}

/* How well a thread fits as the one that was waited for; 0 for not at all. One of the same process
 * goes first, then one whose span has just ended, and then the busiest. */
static int64_t fit_of(struct graph *graph, const struct actor *thread,
                      const struct silence *silence, struct interval lately)
{
    const struct actor *waiter = graph_actor(graph, silence->thread);
    bool is_here = thread->process == waiter->process;
    if (thread == waiter || thread->life.to < lately.to - SLOWEST_WAKE_UP ||
        !(silence->ended_by & (is_here ? SIGNAL_RAN_HERE : SIGNAL_RAN_ELSEWHERE)))
        return 0;
    int64_t worked = time_worked(graph, thread, lately);
    const struct node *span =
        actor_node(thread, thread_node_at(thread, lately.to - SLOWEST_WAKE_UP));
    bool has_ended = span && span->end <= lately.to;
    return worked <= interval_length(lately) / 3 ? 0
                                                 : worked + RECENT * (4 * is_here + 2 * has_ended);
}

static struct interval last_part_of(const struct silence *silence)
{
    return (struct interval){MAX(silence->time.from, silence->time.to - RECENT), silence->time.to};
}

static struct place find_runner(const struct hand_offs *all, const struct silence *silence)
{
    const struct signal *runs = all->runs.items;
    int64_t until = silence->time.to, best = 0;
    struct interval lately = last_part_of(silence);
    struct place found = {NONE, NONE, until};
    size_t at = FIRST_INDEX(all->runs.count, i, runs[i].ts > until);
    for (size_t tries = 0;
         at-- > 0 && runs[at].ts > until - RECENT && tries < MOST_SIGNALS_SEARCHED; tries++) {
        int64_t fit = fit_of(all->graph, graph_actor(all->graph, runs[at].thread), silence, lately);
        if (fit > best) {
            best = fit;
            found.actor = runs[at].thread;
        }
    }
    return found;
}

/* An idle thread of the process may just happen to stop shortly before. */
static bool may_be_chance(const struct hand_offs *all, const struct silence *silence,
                          struct place signal)
{
    const struct actor *sender = graph_actor(all->graph, signal.actor);
    return sender->process == graph_actor(all->graph, silence->thread)->process &&
           silence->time.to - signal.ts > USUAL_WAKE_UP &&
           fit_of(all->graph, sender, silence, last_part_of(silence)) == 0;
}

static struct place explain(const struct hand_offs *all, const struct silence *silence)
{
    const struct actor *thread = graph_actor(all->graph, silence->thread);
    const struct wait *waits = thread->waits.items;
    int64_t earliest = INT64_MIN;
    /* A message may have come long before the thread was free to take it. */
    for (size_t known = FIRST_INDEX(thread->waits.count, i, waits[i].until > silence->time.from);
         known < thread->waits.count && waits[known].since < silence->time.to; known++) {
        if (waits[known].node != NONE)
            return (struct place){NONE};
        earliest = waits[known].cause.ts;
    }
    struct place cause = find_signal(all, silence, earliest);
    if (earliest != INT64_MIN || (cause.actor != NONE && !may_be_chance(all, silence, cause)))
        return cause;
    struct place runner = find_runner(all, silence);
    return runner.actor == NONE ? cause : runner;
}

static int compare_signals(const void *left, const void *right)
{
    return COMPARE(((const struct signal *)left)->ts, ((const struct signal *)right)->ts);
}

void graph_infer_hand_offs(struct graph *graph)
{
    struct hand_offs all = {graph};
    struct silences silences = silences_find(graph);
    vec_each (thread, &graph->actors)
        if (thread->type == ACTOR_THREAD && silences.count)
            add_signals(&all, thread);
    vec_each (silence, &silences)
        if (silence->ended_by & SIGNAL_PAUSED)
            *vec_push(&all.signals) =
                (struct signal){silence->time.from, INT64_MIN, silence->thread, SIGNAL_PAUSED};
    vec_sort(&all.signals, compare_signals);
    vec_sort(&all.runs, compare_signals);

    /* They are added only at the end, since the searches need the waits in order. */
    struct place *causes = xcalloc(silences.count + 1, sizeof *causes);
    for (size_t i = 0; i < silences.count; i++)
        causes[i] = explain(&all, &silences.items[i]);
    for (size_t i = 0; i < silences.count; i++) {
        const struct silence *silence = &silences.items[i];
        if (causes[i].actor != NONE)
            *vec_push(&graph_actor(graph, silence->thread)->waits) =
                (struct wait){silence->time.from, silence->time.to, causes[i],
                              silence->node,      WAIT_FOR_THREAD,  .is_inferred = true};
    }
    free(causes);
    vec_free(&all.signals);
    vec_free(&all.runs);
    vec_free(&silences);
}
