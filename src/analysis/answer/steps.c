#include "analysis/answer/steps.h"

#include <math.h>

#include "analysis/path/ledger.h"

#define DEVIATIONS_PER_MAD 1.4826

struct lengths {
    double *items;
    size_t count, capacity;
};

static int compare_lengths(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double median_of(struct lengths *lengths)
{
    vec_sort(lengths, compare_lengths);
    return (lengths->items[(lengths->count - 1) / 2] + lengths->items[lengths->count / 2]) / 2;
}

/* Of the steps after the warm-up. Gives the length beyond which one is slow. */
static double measure(const struct steps *steps, size_t index, struct step_kind *kind)
{
    struct lengths lengths = {0};
    double sum = 0, squares = 0;
    vec_each (step, &steps->all)
        if (step->kind == index && !step->is_warm_up)
            sum += *vec_push(&lengths) = (double)interval_length(step->time);
    if (!(kind->count = lengths.count))
        return INFINITY;
    kind->median = median_of(&lengths);
    kind->mean = sum / (double)kind->count;
    kind->shortest = lengths.items[0];
    kind->longest = vec_last(&lengths);
    vec_each (length, &lengths) {
        squares += (*length - kind->mean) * (*length - kind->mean);
        *length = fabs(*length - kind->median);
    }
    kind->deviation = kind->count > 1 ? sqrt(squares / (double)(kind->count - 1)) : 0;
    double spread = DEVIATIONS_PER_MAD * median_of(&lengths);
    vec_free(&lengths);
    return kind->count < 3 ? INFINITY : kind->median + fmax(0.2 * kind->median, 3 * spread);
}

static void find_slow_ones(struct steps *steps)
{
    double limits[MOST_STEP_KINDS];
    for (size_t i = 0; i < steps->kinds.count; i++)
        limits[i] = measure(steps, i, &steps->kinds.items[i]);
    vec_each (step, &steps->all)
        step->is_slow =
            !step->is_warm_up && (double)interval_length(step->time) > limits[step->kind];
}

/* The host may be steps ahead of its device. */
static int64_t end_of_work(const struct graph *graph, int64_t launched_by)
{
    int64_t end = launched_by;
    vec_each (index, &graph->streams) {
        const struct actor *stream = graph_actor(graph, *index);
        for (uint32_t work = (uint32_t)stream->nodes.count;
             work-- > 0 && actor_node(stream, work)->end > launched_by;) {
            const struct node *call = work_call(graph, stream, work);
            if (call && call->ts < launched_by)
                end = MAX(end, actor_node(stream, work)->end);
        }
    }
    return MIN(end, graph->window.to);
}

/* A training loop is what its user asks about, however long the imports took. */
static bool are_training(const struct steps *steps, const struct graph *graph)
{
    size_t updates = 0;
    vec_each (node, &steps->actor->nodes)
        updates += (node_traits(graph, node) & IS_OPTIMIZER) && node->ts >= steps->steady.from &&
                   node->ts < steps->steady.to;
    return updates > 1 && 2 * updates >= steps->steady_count;
}

struct steps steps_find(const struct path *path)
{
    const struct graph *graph = path->graph;
    struct steps steps = {0};
    size_t first = 0;
    steps_mark(&steps, path);
    if (!steps.all.count)
        return steps;
    steps_tell_kinds(&steps, graph);
    find_slow_ones(&steps);
    while (first < steps.all.count / 3 && steps.all.items[first].is_slow)
        steps.all.items[first++].is_warm_up = true;
    find_slow_ones(&steps);
    vec_each (step, &steps.all) {
        steps.kinds.items[step->kind].warm_up_count += step->is_warm_up;
        steps.kinds.items[step->kind].slow_count += step->is_slow;
    }
    int64_t end = vec_last(&steps.all).time.to;
    steps.steady =
        (struct interval){steps.all.items[first].time.from,
                          steps.actor->type == ACTOR_STREAM ? end : end_of_work(graph, end)};
    steps.steady_count = steps.all.count - first;
    /* A loop that was only guessed may be a small part of some longer job. */
    int64_t length = interval_length(steps.steady);
    steps.stand_for_run |= length >= graph->window.to - steps.steady.to &&
                           length >= interval_length(graph->window) / 20;
    steps.stand_for_run |= are_training(&steps, graph);
    steps.stand_for_run &= length > 0;
    return steps;
}

void steps_free(struct steps *steps)
{
    vec_each (kind, &steps->kinds)
        free(kind->name);
    vec_free(&steps->kinds);
    vec_free(&steps->all);
}

static void explain(const struct steps *steps, const struct path *path, struct ledger *usual,
                    struct slow_step *slow)
{
    const struct step_kind *kind = &steps->kinds.items[slow->step->kind];
    struct ledger own = {0};
    if (!usual->total)
        vec_each (step, &steps->all)
            if (step->kind == slow->step->kind && !step->is_slow && !step->is_warm_up)
                path_visit(path, step->time, ledger_visit, usual);
    path_visit(path, slow->step->time, ledger_visit, &own);
    vec_each (entry, &own.entries) {
        int64_t excess = entry->time - ledger_time_of(usual, entry->name) /
                                           (int64_t)MAX(kind->count - kind->slow_count, 1);
        if (excess > slow->excess)
            *slow = (struct slow_step){slow->step, entry->name, excess};
    }
    ledger_free(&own);
}

static double excess_of(const struct steps *steps, const struct step *step)
{
    return (double)interval_length(step->time) - steps->kinds.items[step->kind].median;
}

size_t steps_explain(const struct steps *steps, const struct path *path, struct slow_step *slowest,
                     size_t limit)
{
    struct ledger usual[MOST_STEP_KINDS] = {0};
    size_t count = 0;
    vec_each (step, &steps->all) {
        if (!step->is_slow)
            continue;
        size_t at = count;
        count = MIN(count + 1, limit);
        for (; at && excess_of(steps, slowest[at - 1].step) < excess_of(steps, step); at--)
            if (at < limit)
                slowest[at] = slowest[at - 1];
        if (at < limit)
            slowest[at] = (struct slow_step){step};
    }
    for (size_t i = 0; i < count; i++)
        explain(steps, path, &usual[slowest[i].step->kind], &slowest[i]);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        ledger_free(&usual[i]);
    return count;
}
