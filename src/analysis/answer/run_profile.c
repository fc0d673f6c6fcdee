#include "analysis/answer/run_profile.h"

#include <math.h>

/* Neighbouring steps are alike, so noise is taken from the means of this many runs of them. */
enum { MOST_BATCHES = 16 };

struct sums {
    double time, squares, count, in_steps;
    double batches[MOST_BATCHES];
};

struct adding {
    struct answer *answer;
    VEC(struct sums *) by_name;
    int64_t bounds[MOST_BATCHES + 1];
    double step_counts[MOST_BATCHES];
    size_t batch_count;
};

static void make_batches(struct adding *adding)
{
    const struct steps *steps = &adding->answer->steps;
    if (!steps->stand_for_run)
        return;
    const struct step *first = steps->all.items + (steps->all.count - steps->steady_count);
    adding->batch_count = MIN(steps->steady_count, MOST_BATCHES);
    for (size_t i = 0; i < adding->batch_count; i++) {
        size_t from = i * steps->steady_count / adding->batch_count;
        size_t to = (i + 1) * steps->steady_count / adding->batch_count;
        adding->bounds[i] = first[from].time.from;
        adding->bounds[i + 1] = first[to - 1].time.to;
        adding->step_counts[i] = (double)(to - from);
    }
}

/* `when` tells its step. */
static void add_time(struct adding *adding, uint32_t name, int64_t when, double time)
{
    vec_extend(&adding->by_name, (size_t)name + 1);
    struct sums *sums = adding->by_name.items[name];
    if (!sums)
        sums = adding->by_name.items[name] = NEW(struct sums);
    sums->time += time;
    sums->squares += time * time;
    sums->count++;
    size_t after = FIRST_INDEX(adding->batch_count + 1, i, adding->bounds[i] > when);
    if (after && after <= adding->batch_count) {
        sums->batches[after - 1] += time;
        sums->in_steps++;
    }
}

static void add_actor(struct adding *adding, const struct actor *actor)
{
    struct graph *graph = adding->answer->graph;
    const struct actor *marker = adding->answer->steps.actor;
    for (uint32_t i = 0; i < actor->nodes.count; i++) {
        const struct node *node = actor_node(actor, i);
        const struct node *outer =
            actor->type == ACTOR_STREAM ? NULL : actor_node(actor, node->outer);
        const struct node *call = actor->type == ACTOR_STREAM ? work_call(graph, actor, i) : NULL;
        /* What calls itself directly counts once. */
        if (outer && outer->name == node->name)
            continue;
        if (node->end >= graph->window.from && node->ts <= graph->window.to)
            add_time(adding, node->name,
                     call && marker && marker->type != ACTOR_STREAM ? call->ts : node->ts,
                     (double)(node->end - node->ts));
    }
    vec_each (sample, &actor->samples)
        if (sample->ts >= graph->window.from && sample->ts <= graph->window.to)
            add_time(adding, path_name_of_stack(&graph->names, sample->stack), sample->ts,
                     sample->weight);
}

static struct amount per_step(const struct adding *adding, const double *batches, double count)
{
    double steps = (double)adding->answer->steps.steady_count, mean = 0, squares = 0;
    double n = (double)adding->batch_count;
    for (size_t i = 0; i < adding->batch_count; i++)
        mean += batches[i] / steps;
    for (size_t i = 0; i < adding->batch_count; i++)
        squares += pow(batches[i] / adding->step_counts[i] - mean, 2);
    return (struct amount){mean, n > 1 ? squares / (n - 1) / n : NAN, n ? count / steps : 0};
}

static const char *category_of(const struct path_name *name)
{
    if (name->is_work)
        return !(name->traits & WORK_TRAITS)         ? NULL
               : KIND_BIT(name->kind) & MEMORY_KINDS ? "copy"
               : name->kind == KIND_DRAW             ? "draw"
                                                     : "kernel";
    switch (name->kind) {
    case KIND_API:
    case KIND_OS:
    case KIND_LIBRARY:
        return "call";
    case KIND_PYTHON:
    case KIND_SAMPLED:
        return "function";
    case KIND_RANGE:
    case KIND_FRAME:
    case KIND_COLLECTIVE:
    case KIND_MESSAGE:
        return "range";
    default:
        return name->traits & IS_GIL ? "call" : NULL;
    }
}

static char *key_of(const struct profile_entry *entry)
{
    return xformat("%s %s", entry->category, entry->name);
}

static void add_entry(struct run_profile *profile, const struct adding *adding,
                      const struct path_name *name, const struct sums *sums)
{
    size_t skipped = name->kind == KIND_SAMPLED ? strlen(SAMPLED_PREFIX) : 0;
    /* The number of samples is itself a matter of chance. */
    double spread = skipped ? sums->squares
                    : sums->count > 1
                        ? fmax(sums->squares - sums->time * sums->time / sums->count, 0) *
                              sums->count / (sums->count - 1)
                        : NAN;
    struct profile_entry entry = {
        xstrdup(name->text + skipped),
        xstrdup(name->shown + skipped),
        category_of(name),
        {{sums->time, spread, sums->count}, per_step(adding, sums->batches, sums->in_steps)}};
    char *key = key_of(&entry);
    bool is_new;
    interner_add(&profile->keys, key, strlen(key), &is_new);
    free(key);
    if (adding->answer->steps.are_guessed && (name->is_work || name->kind == KIND_RANGE))
        profile->guessed_step_size += entry.by[BASIS_STEP].count;
    if (name->kind == KIND_KERNEL)
        profile->kernel_time += sums->time;
    if (is_new) {
        *vec_push(&profile->entries) = entry;
    } else {
        free(entry.name);
        free(entry.shown);
    }
}

struct run_profile run_profile_of(struct store *store, struct filter window)
{
    struct adding adding = {answer_find(store, window)};
    struct answer *answer = adding.answer;
    struct run_profile profile = {.verdict = answer->verdict,
                                  .findings = answer->findings,
                                  .scope = (double)interval_length(answer->scope)};
    double lengths[MOST_BATCHES];
    answer->findings = (struct findings){0};
    make_batches(&adding);
    vec_each (actor, &answer->graph->actors)
        add_actor(&adding, actor);
    for (uint32_t name = 0; name < adding.by_name.count; name++) {
        if (adding.by_name.items[name] && category_of(graph_name(answer->graph, name)))
            add_entry(&profile, &adding, graph_name(answer->graph, name),
                      adding.by_name.items[name]);
        free(adding.by_name.items[name]);
    }
    for (size_t i = 0; i < adding.batch_count; i++)
        lengths[i] = (double)(adding.bounds[i + 1] - adding.bounds[i]);
    profile.length[BASIS_RUN] = (struct amount){(double)answer_recorded(answer), NAN, 1};
    profile.length[BASIS_STEP] = per_step(&adding, lengths, 0);
    profile.length[BASIS_STEP].count = (double)answer->steps.steady_count;
    const struct step_kind *commonest = answer->steps.kinds.items;
    vec_each (kind, &answer->steps.kinds)
        commonest = kind->count > commonest->count ? kind : commonest;
    profile.step_kind = adding.batch_count ? xstrdup(commonest->name) : NULL;
    vec_free(&adding.by_name);
    answer_free(answer);
    return profile;
}

const struct profile_entry *run_profile_find(const struct run_profile *profile,
                                             const struct profile_entry *like)
{
    char *key = key_of(like);
    uint32_t number = interner_find(&profile->keys, key, strlen(key));
    free(key);
    return number == INTERNER_ABSENT ? NULL : &profile->entries.items[number];
}

void run_profile_free(struct run_profile *profile)
{
    vec_each (entry, &profile->entries) {
        free(entry->name);
        free(entry->shown);
    }
    vec_free(&profile->entries);
    interner_free(&profile->keys);
    findings_free(&profile->findings);
    free(profile->step_kind);
}
