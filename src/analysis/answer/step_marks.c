/* Finds where steps begin: at ranges that are called steps, or else at the rarest range or kernel
 * that comes back regularly. */
#include "analysis/answer/steps.h"

enum { FEWEST_REPEATS = 3, MOST_CANDIDATES = 32 };

struct repeat {
    uint32_t name, count;
    uint32_t first, last; /* positions among the nodes that count */
    int64_t time, end;
};

static bool is_within(const struct graph *graph, const struct node *node)
{
    return node->ts >= graph->window.from && node->end <= graph->window.to;
}

static void mark(struct steps *steps, const struct node *node)
{
    struct step *last = steps->all.count ? &vec_last(&steps->all) : NULL;
    if (last && node->ts < last->node->end)
        return;
    if (last)
        last->time.to = node->ts;
    *vec_push(&steps->all) = (struct step){node_time(node), node};
}

static bool mark_named(struct steps *steps, const struct graph *graph, const struct actor *actor)
{
    vec_each (node, &actor->nodes)
        if ((node_traits(graph, node) & IS_STEP) && is_within(graph, node))
            mark(steps, node);
    if (!steps->all.count)
        return false;
    steps->actor = actor;
    steps->origin = node_kind(graph, steps->all.items->node) == KIND_FRAME ? "frames" : "ranges";
    steps->stand_for_run = true;
    return true;
}

static bool counts(const struct graph *graph, const struct node *node)
{
    const struct path_name *name = graph_name(graph, node->name);
    return is_within(graph, node) &&
           (name->is_work ? name->traits & WORK_TRAITS
                          : (name->kind == KIND_RANGE || name->kind == KIND_PYTHON) &&
                                !(name->traits & IS_NO_STEP));
}

static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Most repeats have about as many events between them. */
static bool is_regular(const struct graph *graph, const struct actor *actor, uint32_t name)
{
    VEC(uint32_t) sizes = {0};
    size_t alike = 0;
    vec_each (node, &actor->nodes)
        if (node->name == name && counts(graph, node))
            *vec_push(&sizes) = 1;
        else if (sizes.count && counts(graph, node))
            vec_last(&sizes)++;
    sizes.count -= sizes.count > 0;
    vec_sort(&sizes, compare_sizes);
    vec_each (size, &sizes) {
        int64_t median = sizes.items[sizes.count / 2];
        alike += llabs(*size - median) <= median / 20;
    }
    bool is_mostly = alike >= FEWEST_REPEATS - 1 && alike * 10 >= sizes.count * 7;
    vec_free(&sizes);
    return is_mostly;
}

static int compare_repeats(const void *left, const void *right)
{
    const struct repeat *a = left, *b = right;
    return a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a->first, b->first);
}

static uint32_t find_anchor(const struct graph *graph, const struct actor *actor)
{
    struct repeat *repeats = xcalloc(graph->names.all.count, sizeof *repeats);
    uint32_t position = 0, found = NONE;
    size_t kept = 0;
    double total = 0, rarer = 0;
    vec_each (node, &actor->nodes) {
        struct repeat *repeat = &repeats[node->name];
        if (!counts(graph, node) || (repeat->count && node->ts < repeat->end))
            continue;
        *repeat = (struct repeat){node->name,
                                  repeat->count + 1,
                                  repeat->count ? repeat->first : position,
                                  position,
                                  repeat->time + node->end - node->ts,
                                  node->end};
        position++;
    }
    for (const struct repeat *each = repeats; each < repeats + graph->names.all.count; each++)
        if (each->count >= FEWEST_REPEATS && each->last - each->first >= position / 2) {
            total += (double)each->time;
            repeats[kept++] = *each;
        }
    qsort(repeats, kept, sizeof *repeats, compare_repeats);
    /* What comes only every so many steps, such as a checkpoint, is a small part of the time. */
    for (size_t first = 0, next = 0, tries = 0; first < kept && found == NONE; first = next) {
        for (; next < kept && repeats[next].count <= repeats[first].count + 1; next++)
            rarer += (double)repeats[next].time;
        for (size_t i = first; i < next && found == NONE && rarer >= total / 50; i++)
            if (tries++ < MOST_CANDIDATES && is_regular(graph, actor, repeats[i].name))
                found = repeats[i].name;
    }
    free(repeats);
    return found;
}

static bool mark_repeated(struct steps *steps, const struct graph *graph, const struct actor *actor)
{
    uint32_t anchor = find_anchor(graph, actor);
    double covered = 0;
    vec_each (node, &actor->nodes)
        if (node->name == anchor && counts(graph, node))
            mark(steps, node);
    if (!steps->all.count)
        return false;
    vec_each (step, &steps->all)
        covered += (double)(step->node->end - step->node->ts);
    /* Where the anchor is only a part of its step, nothing tells when the last one ends. */
    steps->are_guessed =
        actor->type == ACTOR_STREAM ||
        covered < 0.8 * (double)(vec_last(&steps->all).time.to - steps->all.items->time.from);
    steps->all.count -= steps->are_guessed && steps->all.count > 1;
    steps->actor = actor;
    steps->origin = actor->type == ACTOR_STREAM ? "kernels" : "ranges";
    return true;
}

static const struct actor *busiest_on_path(const struct path *path)
{
    const struct graph *graph = path->graph;
    int64_t *times = xcalloc(graph->actors.count + 1, sizeof *times), most = 0;
    const struct actor *best = NULL;
    vec_each (segment, &path->segments) {
        int64_t to = segment == &vec_last(&path->segments) ? graph->extent.to : segment[1].from;
        times[segment->actor] +=
            interval_length(interval_within((struct interval){segment->from, to}, graph->window));
        if (graph_actor(graph, segment->actor)->type == ACTOR_THREAD &&
            times[segment->actor] > most) {
            best = graph_actor(graph, segment->actor);
            most = times[segment->actor];
        }
    }
    free(times);
    return best;
}

void steps_mark(struct steps *steps, const struct path *path)
{
    const struct graph *graph = path->graph;
    const struct actor *stream = NULL, *launcher = NULL;
    vec_each (actor, &graph->actors) {
        if (actor->type == ACTOR_STREAM && (!stream || actor->nodes.count > stream->nodes.count))
            stream = actor;
        if (actor->launch_count > (launcher ? launcher->launch_count : 0))
            launcher = actor;
    }
    const struct actor *actors[] = {graph->main == NONE ? NULL : graph_actor(graph, graph->main),
                                    launcher, busiest_on_path(path), stream};
    for (size_t i = 0; i < COUNT_OF(actors); i++)
        if (actors[i] && mark_named(steps, graph, actors[i]))
            return;
    vec_each (actor, &graph->actors)
        if ((actor->type == ACTOR_ASIDE || actor->launch_count) && mark_named(steps, graph, actor))
            return;
    for (size_t i = 0; i < COUNT_OF(actors); i++)
        if (actors[i] && mark_repeated(steps, graph, actors[i]))
            return;
}
