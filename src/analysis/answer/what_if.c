#include "analysis/answer/what_if.h"

#include "base/text.h"

enum { MOST_SUGGESTIONS = 3 };

struct boundary {
    int64_t ts;
    uint32_t change;
    int step; /* 1 or -1 */
};

struct boundaries {
    struct boundary *items;
    size_t count, capacity;
};

struct matching {
    struct graph *graph;
    const struct changes *changes;
    struct scaling scaling;
    struct boundaries *of_actor;
    bool scales_waits[MOST_CHANGES];
};

static bool is_base_name(const char *full, const char *name)
{
    struct view base = kernel_base_name(full);
    return base.size == strlen(name) && memcmp(base.at, name, base.size) == 0;
}

static bool has_bare_name(const struct path_name *known, const char *name)
{
    const char *dot = known->kind == KIND_PYTHON ? strrchr(known->text, '.') : NULL;
    return known->kind != KIND_SAMPLED &&
           (strcmp(known->text, name) == 0 || strcmp(known->shown, name) == 0 ||
            (dot && strcmp(dot + 1, name) == 0) ||
            (known->kind == KIND_KERNEL && is_base_name(known->text, name)));
}

/* Its kind may stand before it, as in "kernel:gemm". */
static bool has_name(const struct path_name *known, const char *name)
{
    const char *kind = path_kind_name(known);
    size_t size = strlen(kind);
    return has_bare_name(known, name) || (strncmp(name, kind, size) == 0 && name[size] == ':' &&
                                          has_bare_name(known, name + size + 1));
}

bool what_if_is_ambiguous(const struct graph *graph, const char *name)
{
    uint64_t kinds = 0;
    for (uint32_t i = NAME_OTHER + 1; i < graph->names.all.count; i++) {
        const struct path_name *known = graph_name(graph, i);
        if ((known->kind == KIND_KERNEL || known->kind == KIND_RANGE) && has_name(known, name))
            kinds |= KIND_BIT(known->kind);
    }
    return kinds == (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_RANGE));
}

/* Gives the time for which the thread was blocked within them. */
static int64_t add_times(struct matching *matching, const struct actor *thread, uint32_t change,
                         struct intervals *times, int64_t *total)
{
    struct boundaries *boundaries = &matching->of_actor[graph_index(matching->graph, thread)];
    int64_t blocked = 0;
    intervals_settle(times);
    vec_each (whole, times) {
        struct interval time = interval_within(*whole, matching->scaling.within);
        if (time.from >= time.to)
            continue;
        *vec_push(boundaries) = (struct boundary){time.from, change, 1};
        *vec_push(boundaries) = (struct boundary){time.to, change, -1};
        *total = wrapping_add(*total, interval_length(time));
    }
    vec_each (wait, &thread->waits)
        if (times->count && (wait == &vec_last(&thread->waits) || wait[1].until != wait->until))
            blocked += intervals_overlap(times, (struct interval){wait->since, wait->cause.ts});
    vec_free(times);
    return blocked;
}

/* A wait lasts as long as its cause makes it, unless it is the wait itself that is meant. */
static bool match_spans(struct matching *matching, uint32_t index)
{
    const struct graph *graph = matching->graph;
    const struct change *change = &matching->changes->items[index];
    bool *is_named = xcalloc(graph->names.all.count, sizeof *is_named);
    bool names_work = false, names_call = false;
    int64_t total = 0;
    double blocked = 0;
    for (uint32_t i = NAME_OTHER + 1; i < graph->names.all.count; i++) {
        const struct path_name *name = graph_name(graph, i);
        if (!(is_named[i] = has_name(name, change->name)))
            continue;
        matching->scaling.of_name[i] *= change->factor;
        names_work |= name->is_work || name->kind == KIND_GAP;
        names_call |= name->kind == KIND_API || name->kind == KIND_OS || (name->traits & IS_GIL);
    }
    vec_each (thread, &graph->actors) {
        struct intervals times = {0};
        if (thread->type != ACTOR_THREAD)
            continue;
        vec_each (node, &thread->nodes)
            if (is_named[node->name])
                intervals_add(&times, node_time(node));
        blocked += (double)add_times(matching, thread, index, &times, &total);
    }
    free(is_named);
    matching->scales_waits[index] = !names_work && (names_call || blocked >= 0.9 * (double)total);
    return names_work || total;
}

static bool stack_has(struct graph *graph, uint32_t stack, const char *name)
{
    struct frame frame;
    if (strcmp(graph_name(graph, path_name_of_stack(&graph->names, stack))->text, name) == 0)
        return true;
    for (; store_frame(graph->store, stack, &frame); stack = frame.parent) {
        const char *function = store_string(graph->store, frame.function);
        const char *dot = function ? strrchr(function, '.') : NULL;
        if (function && (strcmp(function, name) == 0 || is_base_name(function, name) ||
                         (dot && strcmp(dot + 1, name) == 0)))
            return true;
    }
    return false;
}

/* `answers` remembers those for one name. */
static bool is_in_stack(struct graph *graph, struct map *answers, uint32_t stack, const char *name)
{
    static char yes, no;
    if (!map_get(answers, stack))
        map_put(answers, stack, stack_has(graph, stack, name) ? &yes : &no);
    return map_get(answers, stack) == &yes;
}

/* A stack stays as it is for the whole of an OS call. */
static struct interval time_of_stack(const struct graph *graph, const struct actor *thread,
                                     size_t sample)
{
    const struct sample *own = &thread->samples.items[sample];
    const struct node *call = actor_node(thread, thread_node_at(thread, own->ts));
    return call && node_kind(graph, call) == KIND_OS && call->end - call->ts > own->weight
               ? node_time(call)
               : sample_time(thread, sample);
}

/* A CPU's samples miss the time in which a function sleeps; its calls' stacks have that. */
static bool match_samples(struct matching *matching, uint32_t index)
{
    struct graph *graph = matching->graph;
    const char *name = matching->changes->items[index].name;
    struct map answers = {0};
    int64_t total = 0;
    vec_each (thread, &graph->actors) {
        struct intervals times = {0};
        for (size_t i = 0; i < thread->samples.count; i++)
            if (is_in_stack(graph, &answers, thread->samples.items[i].stack, name))
                intervals_add(&times, time_of_stack(graph, thread, i));
        vec_each (call, &thread->call_stacks)
            if (is_in_stack(graph, &answers, call->stack, name))
                intervals_add(&times, node_time(actor_node(thread, call->node)));
        add_times(matching, thread, index, &times, &total);
    }
    map_free(&answers, NULL);
    matching->scales_waits[index] = false;
    return total;
}

static bool refuse(const struct graph *graph, const char *name, struct error *error)
{
    struct interner candidates = {0};
    struct suggestion nearest = {.typed = name};
    struct buffer near = {0};
    size_t count = 0;
    bool is_new;
    for (uint32_t i = NAME_OTHER + 1; i < graph->names.all.count; i++) {
        const struct path_name *known = graph_name(graph, i);
        const char *text =
            known->shown + (known->kind == KIND_SAMPLED ? strlen(SAMPLED_PREFIX) : 0);
        const char *end = known->kind == KIND_SAMPLED ? strstr(text, " (in ") : NULL;
        if (known->kind != KIND_THREAD_STATE && strcmp(text, name) != 0)
            interner_add(&candidates, text, end ? (size_t)(end - text) : strlen(text), &is_new);
    }
    vec_each (candidate, &candidates.entries)
        suggestion_consider(&nearest, candidate->bytes);
    if (nearest.best && ++count)
        buffer_format(&near, "'%s'", nearest.best);
    vec_each (candidate, &candidates.entries)
        if (count < MOST_SUGGESTIONS && candidate->bytes != nearest.best && candidate->size > 2 &&
            (text_contains_in_any_case(candidate->bytes, name) ||
             text_contains_in_any_case(name, candidate->bytes)))
            buffer_format(&near, "%s'%.120s'", count++ ? " or " : "", candidate->bytes);
    error_set(error, "no span or sampled function here is called '%s'; %s%s%s", name,
              count ? "did you mean "
                    : "`tutti stats -r critical_path_sum` lists those that matter",
              buffer_text(&near), count ? "?" : "");
    vec_free(&near);
    interner_free(&candidates);
    return false;
}

static int compare_boundaries(const void *left, const void *right)
{
    return COMPARE(((const struct boundary *)left)->ts, ((const struct boundary *)right)->ts);
}

static void make_stretches(const struct matching *matching, struct boundaries *boundaries,
                           struct stretches *stretches)
{
    int open[MOST_CHANGES] = {0};
    vec_sort(boundaries, compare_boundaries);
    vec_each (boundary, boundaries) {
        struct stretch stretch = {boundary->ts, 1, 1};
        open[boundary->change] += boundary->step;
        for (size_t i = 0; i < matching->changes->count; i++) {
            double factor = open[i] > 0 ? matching->changes->items[i].factor : 1;
            stretch.factor *= factor;
            stretch.wait_factor *= matching->scales_waits[i] ? factor : 1;
        }
        if (stretches->count) {
            const struct stretch *last = &vec_last(stretches);
            stretch.gained = last->gained + (1 - last->factor) * (double)(stretch.ts - last->ts);
        }
        *vec_push(stretches) = stretch;
    }
}

bool what_if(const struct path *path, const struct changes *changes, struct interval within,
             struct replayed *result, struct error *error)
{
    struct graph *graph = path->graph;
    size_t actor_count = graph->actors.count;
    struct matching matching = {graph, changes};
    bool is_known = true;
    /* Sampled functions get their names now, so that the list stops growing. */
    vec_each (thread, &graph->actors) {
        vec_each (sample, &thread->samples)
            path_name_of_stack(&graph->names, sample->stack);
        vec_each (call, &thread->call_stacks)
            path_name_of_stack(&graph->names, call->stack);
    }
    matching.scaling = (struct scaling){within, xcalloc(graph->names.all.count, sizeof(double)),
                                        xcalloc(actor_count + 1, sizeof(struct stretches))};
    matching.of_actor = xcalloc(actor_count + 1, sizeof(struct boundaries));
    for (size_t i = 0; i < graph->names.all.count; i++)
        matching.scaling.of_name[i] = 1;
    for (uint32_t i = 0; i < changes->count && is_known; i++)
        is_known = match_spans(&matching, i) || match_samples(&matching, i) || !error ||
                   refuse(graph, changes->items[i].name, error);
    for (size_t i = 0; i < actor_count; i++) {
        make_stretches(&matching, &matching.of_actor[i], &matching.scaling.of_actor[i]);
        vec_free(&matching.of_actor[i]);
    }
    if (is_known)
        *result = replay(path, &matching.scaling);
    for (size_t i = 0; i < actor_count; i++)
        vec_free(&matching.scaling.of_actor[i]);
    free(matching.scaling.of_actor);
    free(matching.scaling.of_name);
    free(matching.of_actor);
    return is_known;
}
