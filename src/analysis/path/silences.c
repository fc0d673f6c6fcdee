#include "analysis/path/silences.h"

#include <math.h>

#include "analysis/path/path.h"

#define USUAL_TICK (4 * NS_PER_MS)

enum {
    ANY_SIGNAL =
        SIGNAL_SENT | SIGNAL_ENDED | SIGNAL_PAUSED | SIGNAL_RAN_HERE | SIGNAL_RAN_ELSEWHERE,
};

struct samples {
    struct sample *items;
    size_t count, capacity;
};

struct finding {
    struct graph *graph;
    struct silences silences;
    const struct actor *thread;
    /* Where the kernel's switches are not known: */
    int64_t longest_unsampled; /* of a thread that runs */
    struct samples *signs_of_life; /* by actor: its samples, and when it woke another */
};

typedef void gap_visitor(struct finding *finding, struct interval time, uint32_t within);

static void add(struct finding *finding, struct interval time, uint32_t node, unsigned ended_by)
{
    if (interval_length(time) >= LONG_SILENCE)
        *vec_push(&finding->silences) =
            (struct silence){time, graph_index(finding->graph, finding->thread), node, ended_by};
}

static void add_calls(struct finding *finding)
{
    vec_each (node, &finding->thread->nodes) {
        bool is_receiving = node_traits(finding->graph, node) & IS_RECEIVING;
        unsigned ended_by = (is_receiving ? SIGNAL_SENT | SIGNAL_ENDED : 0) |
                            (node->flags & NODE_ON_PIPE ? SIGNAL_RAN_ELSEWHERE : 0);
        if (ended_by && !(node->flags & NODE_IN_CALL))
            add(finding, node_time(node), (uint32_t)(node - finding->thread->nodes.items),
                ended_by);
    }
}

/* A runtime spins for a while before it sleeps. */
static void add_sleeps_and_spins(struct finding *finding)
{
    const struct actor *thread = finding->thread;
    struct intervals all = {0};
    vec_each (sleep, &thread->asleep)
        intervals_add(&all, *sleep);
    for (size_t i = 0; i < thread->samples.count; i++) {
        if (!sample_spins(finding->graph, &thread->samples.items[i]))
            continue;
        struct interval time = sample_time(thread, i);
        size_t sleep = FIRST_INDEX(thread->asleep.count, k, thread->asleep.items[k].to > time.to);
        if (sleep < thread->asleep.count &&
            thread->asleep.items[sleep].from - time.to < thread->samples.items[i].weight)
            time.to = thread->asleep.items[sleep].to;
        intervals_add(&all, time);
    }
    intervals_settle(&all);
    vec_each (time, &all) {
        uint32_t node = thread_node_at(thread, time->from + interval_length(*time) / 2);
        if (node == NONE || !(actor_node(thread, node)->flags & NODE_IN_CALL))
            add(finding, *time, node, ANY_SIGNAL);
    }
    vec_free(&all);
}

/* Each stretch between two ends of spans, unless a device's API or the OS has it. */
static void visit_gap(struct finding *finding, gap_visitor *visit, struct interval time,
                      uint32_t within)
{
    const struct node *node = actor_node(finding->thread, within);
    if (!node || (!(node->flags & NODE_IN_CALL) && node_kind(finding->graph, node) != KIND_OS))
        visit(finding, time, within);
}

static void visit_gaps(struct finding *finding, gap_visitor *visit, int64_t ts)
{
    const struct actor *thread = finding->thread;
    uint32_t open = NONE;
    for (uint32_t next = 0; next <= thread->nodes.count; open = next++) {
        int64_t start = next < thread->nodes.count ? actor_node(thread, next)->ts : thread->life.to;
        for (const struct node *node; (node = actor_node(thread, open)) && node->end <= start;
             open = node->outer) {
            visit_gap(finding, visit, (struct interval){ts, node->end}, open);
            ts = MAX(ts, node->end);
        }
        visit_gap(finding, visit, (struct interval){ts, start}, open);
        ts = start;
    }
}

/* Time within a span that has no others is taken for that span's own work. */
static void add_untraced(struct finding *finding, struct interval time, uint32_t within)
{
    const struct node *node = actor_node(finding->thread, within);
    if (!node || (node->flags & NODE_HAS_INNER) ||
        (node_traits(finding->graph, node) & IS_BACKWARD))
        add(finding, time, within, SIGNAL_ENDED | SIGNAL_PAUSED);
}

static void add_unsampled(struct finding *finding, struct interval time, uint32_t within)
{
    const struct samples *signs =
        &finding->signs_of_life[graph_index(finding->graph, finding->thread)];
    for (size_t at = FIRST_INDEX(signs->count, i, signs->items[i].ts > time.from);
         time.from < time.to; at++) {
        struct sample next = at < signs->count && signs->items[at].ts < time.to
                                 ? signs->items[at]
                                 : (struct sample){time.to};
        if (next.ts - next.weight - time.from > finding->longest_unsampled)
            add(finding, (struct interval){time.from, next.ts - next.weight / 2}, within,
                ANY_SIGNAL);
        time.from = next.ts;
    }
}

static bool has_cpu_samples(const struct actor *thread)
{
    return thread->samples.count && !thread->samples_python;
}

/* The part of its time outside the OS for which it had a CPU. */
static double running_share(const struct graph *graph, const struct actor *thread)
{
    double sampled = 0, time = (double)interval_length(thread->life);
    vec_each (sample, &thread->samples)
        sampled += sample->weight;
    vec_each (node, &thread->nodes)
        time -= node_kind(graph, node) == KIND_OS ? (double)(node->end - node->ts) : 0;
    return fmin(sampled / fmax(time, 1), 1);
}

static int compare_samples(const void *left, const void *right)
{
    return COMPARE(((const struct sample *)left)->ts, ((const struct sample *)right)->ts);
}

/* Samples are also missing while a thread is preempted, but that befalls all busy ones alike. */
static void add_all_unsampled(struct finding *finding)
{
    enum { FEWEST_SAMPLES = 10 };
    const struct graph *graph = finding->graph;
    struct samples *signs = finding->signs_of_life = xcalloc(graph->actors.count, sizeof *signs);
    double limit = 0.25, weights = 0, count = 0;
    vec_each (thread, &graph->actors) {
        vec_each (wait, &thread->waits)
            *vec_push(&signs[wait->cause.actor]) = (struct sample){wait->cause.ts};
        if (!has_cpu_samples(thread))
            continue;
        vec_each (sample, &thread->samples) {
            *vec_push(&signs[graph_index(graph, thread)]) = *sample;
            weights += sample->weight;
            count++;
        }
        if (thread->samples.count >= FEWEST_SAMPLES)
            limit = fmax(limit, 0.6 * running_share(graph, thread));
    }
    finding->longest_unsampled = (int64_t)(1.25 * fmax(weights / count, USUAL_TICK));
    vec_each (thread, &graph->actors) {
        struct samples *own = &signs[graph_index(graph, thread)];
        finding->thread = thread;
        if (thread->type == ACTOR_THREAD && !thread->samples_python &&
            running_share(graph, thread) < limit) {
            vec_sort(own, compare_samples);
            visit_gaps(finding, add_unsampled, thread->life.from);
        }
        vec_free(own);
    }
    free(signs);
}

struct silences silences_find(struct graph *graph)
{
    struct finding finding = {graph};
    bool has_os_calls = false, has_switches = false, has_samples = false;
    vec_each (thread, &graph->actors) {
        has_os_calls |= thread->has_os_calls;
        has_switches |= thread->asleep.count || thread->preempted.count;
        has_samples |= graph->is_recorded && has_cpu_samples(thread);
    }
    vec_each (thread, &graph->actors) {
        if (thread->type != ACTOR_THREAD)
            continue;
        finding.thread = thread;
        add_calls(&finding);
        add_sleeps_and_spins(&finding);
        if (!has_os_calls && !has_switches && (!has_samples || thread->samples_python))
            visit_gaps(&finding, add_untraced, graph->extent.from);
    }
    if (has_samples && !has_switches)
        add_all_unsampled(&finding);
    return finding.silences;
}
