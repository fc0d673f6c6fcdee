/* Tells kinds of step apart: by their names, and where those are alike, by what they run. */
#include <ctype.h>

#include "analysis/answer/steps.h"

/* Steps differ in kind if each spends this much of its time on things that the other lacks. */
#define OWN_SHARE 0.25

struct share {
    uint32_t name;
    double time;
};

struct contents {
    VEC(struct share) shares;
    double total;
    uint32_t phase; /* a range within it that names its kind, or NONE */
};

struct telling {
    const struct graph *graph;
    struct steps *steps;
    uint32_t *next_nodes; /* by actor */
    double *time_of_name; /* in the present step */
    bool has_phases; /* a lone "decode" may be a video's */
    struct contents present, examples[MOST_STEP_KINDS];
    struct buffer titles[MOST_STEP_KINDS];
};

static void add_time(struct telling *telling, const struct node *node)
{
    double time = (double)(node->end - node->ts) + 1;
    if (!telling->time_of_name[node->name])
        *vec_push(&telling->present.shares) = (struct share){node->name};
    telling->time_of_name[node->name] += time;
    telling->present.total += time;
}

/* Work belongs to the step that launched it. */
static void add_work(struct telling *telling, uint32_t stream, struct interval time)
{
    const struct actor *actor = graph_actor(telling->graph, stream);
    for (uint32_t *next = &telling->next_nodes[stream]; *next < actor->nodes.count; ++*next) {
        const struct node *call = work_call(telling->graph, actor, *next);
        const struct node *work = actor_node(actor, *next);
        int64_t ts = call && telling->steps->actor->type != ACTOR_STREAM ? call->ts : work->ts;
        if (ts >= time.to)
            break;
        if (ts >= time.from)
            add_time(telling, work);
    }
}

static void read_contents(struct telling *telling, const struct step *step)
{
    const struct graph *graph = telling->graph;
    const struct actor *actor = telling->steps->actor;
    vec_each (share, &telling->present.shares)
        telling->time_of_name[share->name] = 0;
    telling->present.shares.count = 0;
    telling->present.total = 0;
    telling->present.phase = NONE;
    vec_each (stream, &graph->streams)
        add_work(telling, *stream, step->time);
    bool has_work = telling->present.total > 0;
    for (const struct node *node = step->node;
         actor->type != ACTOR_STREAM && node <= &vec_last(&actor->nodes) &&
         node->ts < step->time.to;
         node++) {
        if (telling->has_phases && (node_traits(graph, node) & IS_PHASE) &&
            telling->present.phase == NONE)
            telling->present.phase = node->name;
        if (!has_work && node != step->node && node_kind(graph, node) == KIND_RANGE)
            add_time(telling, node);
    }
    vec_each (share, &telling->present.shares)
        share->time = telling->time_of_name[share->name];
}

static bool is_like(const struct telling *telling, const struct contents *example)
{
    double only_there = 0, only_here = telling->present.total;
    vec_each (share, &example->shares) {
        only_there += telling->time_of_name[share->name] ? 0 : share->time;
        only_here -= telling->time_of_name[share->name];
    }
    return only_there <= OWN_SHARE * example->total ||
           only_here <= OWN_SHARE * telling->present.total;
}

/* "frame 12" gives "frame", and "step[DECODE bs=32]" gives "step[DECODE bs]". */
static void add_title(struct buffer *out, const char *name)
{
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            buffer_add_char(out, *name);
        else
            while (out->count && strchr(" _=#:-", vec_last(out)))
                out->count--;
    if (!out->count)
        buffer_add_text(out, "step");
}

static uint8_t kind_of(struct telling *telling, const char *title)
{
    struct steps *steps = telling->steps;
    size_t kind = 0;
    while (kind < steps->kinds.count && (strcmp(buffer_text(&telling->titles[kind]), title) != 0 ||
                                         !is_like(telling, &telling->examples[kind])))
        kind++;
    if (kind < steps->kinds.count || kind == MOST_STEP_KINDS)
        return (uint8_t)MIN(kind, MOST_STEP_KINDS - 1);
    *vec_push(&steps->kinds) = (struct step_kind){0};
    buffer_add_text(&telling->titles[kind], title);
    telling->examples[kind].total = telling->present.total;
    vec_each (share, &telling->present.shares)
        *vec_push(&telling->examples[kind].shares) = *share;
    return (uint8_t)kind;
}

/* One that has a namesake also goes by the largest part that the first such lacks. */
static char *name_of_kind(struct telling *telling, size_t kind)
{
    const struct share *best = NULL;
    size_t other = 0;
    while (other < telling->steps->kinds.count &&
           (other == kind ||
            strcmp(buffer_text(&telling->titles[other]), buffer_text(&telling->titles[kind])) != 0))
        other++;
    if (other == telling->steps->kinds.count)
        return xstrdup(buffer_text(&telling->titles[kind]));
    memset(telling->time_of_name, 0, telling->graph->names.all.count * sizeof(double));
    vec_each (share, &telling->examples[other].shares)
        telling->time_of_name[share->name] = 1;
    vec_each (share, &telling->examples[kind].shares)
        if (!telling->time_of_name[share->name] && (!best || share->time > best->time))
            best = share;
    return xformat("%s with %s", buffer_text(&telling->titles[kind]),
                   best ? graph_name(telling->graph, best->name)->shown : "less");
}

void steps_tell_kinds(struct steps *steps, const struct graph *graph)
{
    struct telling telling = {graph, steps, xcalloc(graph->actors.count, sizeof(uint32_t)),
                              xcalloc(graph->names.all.count, sizeof(double))};
    struct buffer title = {0};
    vec_each (name, &graph->names.all)
        telling.has_phases |= (name->traits & IS_PHASE) && strcasestr(name->text, "prefill");
    vec_each (step, &steps->all) {
        read_contents(&telling, step);
        uint32_t name = telling.present.phase == NONE ? step->node->name : telling.present.phase;
        title.count = 0;
        add_title(&title, steps->are_guessed ? "" : graph_name(graph, name)->text);
        step->kind = kind_of(&telling, buffer_text(&title));
    }
    for (size_t kind = 0; kind < steps->kinds.count; kind++)
        steps->kinds.items[kind].name = name_of_kind(&telling, kind);
    for (size_t kind = 0; kind < steps->kinds.count; kind++) {
        vec_free(&telling.titles[kind]);
        vec_free(&telling.examples[kind].shares);
    }
    vec_free(&telling.present.shares);
    vec_free(&title);
    free(telling.next_nodes);
    free(telling.time_of_name);
}
