#include "analysis/answer/overlap.h"

#include "base/units.h"

enum { LEAST_PERCENT = 3 };

/* GPUs have queues of each of these sorts. */
enum engine { ENGINE_GRAPHICS, ENGINE_COMPUTE, ENGINE_COPY, ENGINE_COUNT };

/* Work in a row on one queue, none of which waits for any of the rest. */
struct run {
    uint32_t first, end; /* nodes */
    int64_t ready; /* the earliest end among them */
    int64_t times[ENGINE_COUNT]; /* time that passes share counts once */
};

struct search {
    const struct graph *graph;
    struct ledger movable, beside;
    int64_t gain;
};

static enum engine engine_of(const struct graph *graph, const struct node *work)
{
    enum event_kind kind = node_kind(graph, work);
    return kind == KIND_DRAW                            ? ENGINE_GRAPHICS
           : kind == KIND_KERNEL                        ? ENGINE_COMPUTE
           : kind == KIND_MEMCPY || kind == KIND_MEMSET ? ENGINE_COPY
                                                        : ENGINE_COUNT;
}

/* At best, the run takes as long as its busiest engine. */
static void close_run(struct search *search, const struct actor *queue, const struct run *run)
{
    const int64_t *times = run->times;
    int64_t others = times[ENGINE_COMPUTE] + times[ENGINE_COPY];
    if (!times[ENGINE_GRAPHICS] || !others)
        return;
    search->gain += times[ENGINE_GRAPHICS] + others -
                    MAX(times[ENGINE_GRAPHICS], MAX(times[ENGINE_COMPUTE], times[ENGINE_COPY]));
    for (uint32_t index = run->first; index < run->end; index++) {
        const struct node *work = actor_node(queue, index);
        enum engine engine = engine_of(search->graph, work);
        struct piece piece = {node_time(work), NULL, queue, work, work->name, NONE};
        if (engine != ENGINE_COUNT)
            ledger_add(engine == ENGINE_GRAPHICS ? &search->beside : &search->movable, &piece,
                       interval_length(piece.time));
    }
}

static void search_queue(struct search *search, const struct actor *queue, struct interval scope)
{
    struct run run = {.ready = INT64_MIN};
    int64_t busy_until = INT64_MIN;
    size_t wait = 0;
    for (uint32_t index = 0; index < queue->nodes.count; index++) {
        const struct node *work = actor_node(queue, index);
        const struct node *call = work_call(search->graph, queue, index);
        enum engine engine = engine_of(search->graph, work);
        /* What the host launched after some of the run had ended may rest on its result. */
        bool depends = !call || call->ts >= run.ready;
        for (; wait < queue->waits.count && queue->waits.items[wait].node == index; wait++)
            depends = true;
        if (depends) {
            close_run(search, queue, &run);
            run = (struct run){index, .ready = INT64_MAX};
        }
        run.end = index + 1;
        if (engine == ENGINE_COUNT)
            continue;
        run.ready = MIN(run.ready, work->end);
        run.times[engine] += interval_length(
            interval_within((struct interval){MAX(work->ts, busy_until), work->end}, scope));
        busy_until = MAX(busy_until, work->end);
    }
    close_run(search, queue, &run);
}

static struct finding finding_of(struct search *search)
{
    struct buffer detail = {0};
    ledger_sort(&search->movable);
    ledger_sort(&search->beside);
    findings_add_name(&detail, search->graph, search->movable.entries.items);
    buffer_add_text(&detail, " and ");
    findings_add_name(&detail, search->graph, search->beside.entries.items);
    buffer_format(&detail,
                  " take turns on one queue, with no recorded barrier or semaphore between them. "
                  "Overlap would save at most %s of the GPU's time: less where they need the same "
                  "units, and nothing in frames that the GPU does not bind.",
                  format_duration((double)search->gain).text);
    return (struct finding){"queue_overlap",
                            "Passes that could overlap",
                            "If neither needs the other's result, submit the compute or copy work "
                            "to a queue of its own.",
                            buffer_text(&detail),
                            search->gain,
                            {search->movable.entries.items[0], search->beside.entries.items[0]},
                            2};
}

void overlap_add_finding(struct findings *findings, const struct graph *graph,
                         struct interval scope)
{
    struct search search = {graph};
    vec_each (queue, &graph->streams)
        search_queue(&search, graph_actor(graph, *queue), scope);
    if (search.gain && (double)search.gain * 100 >= (double)interval_length(scope) * LEAST_PERCENT)
        *vec_push(findings) = finding_of(&search);
    ledger_free(&search.movable);
    ledger_free(&search.beside);
}
