/* A thread that was silent, and went on just after another had written, ended or fallen silent, is
 * taken to have waited for that. So the path crosses sockets, closed pipes and raw futexes, and
 * reaches autograd's thread in a trace that has no OS calls. */
#include "analysis/path/graph.h"

#define LONG_SILENCE (200 * NS_PER_US)
#define SLOWEST_WAKE_UP NS_PER_MS
#define SLOWEST_EXIT \
    (20 * NS_PER_MS) /* from a process's last event to the closing of its pipes \
                      */

enum { MOST_SIGNALS_SEARCHED = 64 };

enum signal_type { SIGNAL_SENT = 1, SIGNAL_ENDED = 2, SIGNAL_PAUSED = 4 };

struct signal {
    int64_t ts;
    int64_t previous; /* the thread's last of this type */
    uint32_t thread;
    enum signal_type type;
};

struct silence {
    struct interval time;
    uint32_t thread, node;
    unsigned ended_by; /* signal types */
};

struct hand_offs {
    struct graph *graph;
    VEC(struct signal) signals;
    VEC(struct silence) silences;
};

static void add_silence(struct hand_offs *all, const struct actor *thread, struct interval time,
                        uint32_t node, unsigned ended_by)
{
    uint32_t index = graph_index(all->graph, thread);
    if (interval_length(time) < LONG_SILENCE)
        return;
    if (ended_by & SIGNAL_PAUSED)
        *vec_push(&all->signals) = (struct signal){time.from, INT64_MIN, index, SIGNAL_PAUSED};
    *vec_push(&all->silences) = (struct silence){time, index, node, ended_by};
}

static void scan_calls(struct hand_offs *all, const struct actor *thread)
{
    int64_t previous = INT64_MIN;
    vec_each (node, &thread->nodes) {
        unsigned traits = node->flags & NODE_IN_CALL ? 0 : node_traits(all->graph, node);
        if (traits & IS_SENDING) {
            *vec_push(&all->signals) =
                (struct signal){node->ts, previous, graph_index(all->graph, thread), SIGNAL_SENT};
            previous = node->ts;
        }
        if (traits & IS_RECEIVING)
            add_silence(all, thread, node_time(node), (uint32_t)(node - thread->nodes.items),
                        SIGNAL_SENT | SIGNAL_ENDED);
    }
    vec_each (sleep, &thread->asleep) {
        uint32_t node = thread_node_at(thread, sleep->from);
        if (node == NONE || !(actor_node(thread, node)->flags & NODE_IN_CALL))
            add_silence(all, thread, *sleep, node, SIGNAL_SENT | SIGNAL_ENDED | SIGNAL_PAUSED);
    }
}

/* Time within a span that has no others is taken for that span's own work. */
static void add_gap(struct hand_offs *all, const struct actor *thread, struct interval time,
                    uint32_t within)
{
    const struct node *node = actor_node(thread, within);
    if (!node || (!(node->flags & NODE_IN_CALL) && ((node->flags & NODE_HAS_INNER) ||
                                                    (node_traits(all->graph, node) & IS_BACKWARD))))
        add_silence(all, thread, time, within, SIGNAL_ENDED | SIGNAL_PAUSED);
}

static void scan_gaps(struct hand_offs *all, const struct actor *thread)
{
    int64_t ts = all->graph->extent.from;
    uint32_t open = NONE;
    for (uint32_t next = 0; next <= thread->nodes.count; open = next++) {
        int64_t start = next < thread->nodes.count ? actor_node(thread, next)->ts : thread->life.to;
        for (const struct node *node; (node = actor_node(thread, open)) && node->end <= start;
             open = node->outer) {
            add_gap(all, thread, (struct interval){ts, node->end}, open);
            ts = MAX(ts, node->end);
        }
        add_gap(all, thread, (struct interval){ts, start}, open);
        ts = start;
    }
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
    return signal->ts <= silence->time.to && (silence->ended_by & SIGNAL_PAUSED);
}

static void explain(struct hand_offs *all, const struct silence *silence, size_t linked)
{
    struct actor *thread = graph_actor(all->graph, silence->thread);
    const struct wait *waits = thread->waits.items;
    const struct signal *signals = all->signals.items, *found = NULL;
    int64_t until = silence->time.to, earliest = INT64_MIN;
    size_t known = FIRST_INDEX(linked, i, waits[i].until > silence->time.from);
    /* A message may have come long before the thread was free to take it. */
    for (; known < linked && waits[known].since < until; known++) {
        if (waits[known].node != NONE)
            return;
        earliest = waits[known].cause.ts;
    }
    size_t at = FIRST_INDEX(all->signals.count, i, signals[i].ts > until + SLOWEST_WAKE_UP);
    for (int tries = 0; at-- > 0 && signals[at].ts >= until - SLOWEST_EXIT &&
                        signals[at].ts > earliest && tries < MOST_SIGNALS_SEARCHED;
         tries++)
        if (ends_silence(all->graph, &signals[at], silence) && (!found || found->ts > until))
            found = &signals[at];
    if (found)
        *vec_push(&thread->waits) = (struct wait){
            silence->time.from, until,           {found->thread, NONE, MIN(found->ts, until)},
            silence->node,      WAIT_FOR_THREAD, .is_inferred = true};
}

static int compare_signals(const void *left, const void *right)
{
    return COMPARE(((const struct signal *)left)->ts, ((const struct signal *)right)->ts);
}

void graph_infer_hand_offs(struct graph *graph)
{
    struct hand_offs all = {graph};
    size_t *linked = xcalloc(graph->actors.count + 1, sizeof *linked);
    bool has_os_calls = false;
    vec_each (thread, &graph->actors)
        has_os_calls |= thread->has_os_calls || thread->asleep.count;
    vec_each (thread, &graph->actors) {
        linked[graph_index(graph, thread)] = thread->waits.count;
        if (thread->type != ACTOR_THREAD)
            continue;
        (has_os_calls ? scan_calls : scan_gaps)(&all, thread);
        *vec_push(&all.signals) =
            (struct signal){thread->life.to, INT64_MIN, graph_index(graph, thread), SIGNAL_ENDED};
    }
    vec_sort(&all.signals, compare_signals);
    vec_each (silence, &all.silences)
        explain(&all, silence, linked[silence->thread]);
    vec_free(&all.signals);
    vec_free(&all.silences);
    free(linked);
}
