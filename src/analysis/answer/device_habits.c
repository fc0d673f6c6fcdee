#include "analysis/answer/device_habits.h"

#include "analysis/node_args.h"

#define TINY_PERIOD (200 * NS_PER_US)

enum { RUN_LENGTH = 16, THIN_OCCUPANCY = 25, NARROW_GRID = 16 };

static bool is_tiny_run(const struct node *run)
{
    int64_t length = run[RUN_LENGTH].ts - run->ts, busy = 0;
    if (length > RUN_LENGTH * TINY_PERIOD)
        return false;
    for (const struct node *work = run; work < run + RUN_LENGTH; work++) {
        if (work[1].ts - work->end > length / 2)
            return false;
        busy += MIN(work->end - work->ts, length);
    }
    return busy < length / 2;
}

static void find_tiny_runs(struct device_habits *habits, const struct actor *stream,
                           struct interval scope)
{
    for (size_t at = actor_latest_node(stream, scope.from) + 1U;
         at + RUN_LENGTH < stream->nodes.count && stream->nodes.items[at].ts < scope.to;) {
        const struct node *run = &stream->nodes.items[at];
        bool is_tiny = is_tiny_run(run);
        at += is_tiny ? RUN_LENGTH : RUN_LENGTH / 4;
        if (!is_tiny)
            continue;
        intervals_add(&habits->tiny_runs, (struct interval){run->ts, run[RUN_LENGTH].ts});
        for (const struct node *work = run; work < run + RUN_LENGTH; work++)
            if (node_kind(habits->graph, work) == KIND_KERNEL)
                ledger_add(&habits->tiny_work,
                           &(struct piece){.actor = stream, work, work->name, NONE},
                           work[1].ts - work->ts);
    }
}

struct device_habits device_habits_find(const struct graph *graph, struct interval scope)
{
    struct device_habits habits = {graph, {INT64_MAX, INT64_MIN}};
    vec_each (index, &graph->streams) {
        const struct actor *stream = graph_actor(graph, *index);
        habits.active = (struct interval){MIN(habits.active.from, stream->life.from),
                                          MAX(habits.active.to, stream->life.to)};
        find_tiny_runs(&habits, stream, scope);
        vec_each (work, &stream->nodes)
            if (node_traits(graph, work) & WORK_TRAITS)
                intervals_add(&habits.busy, interval_within(node_time(work), scope));
    }
    intervals_settle(&habits.busy);
    intervals_settle(&habits.tiny_runs);
    return habits;
}

static void free_intervals(void *set)
{
    vec_free((struct intervals *)set);
    free(set);
}

void device_habits_free(struct device_habits *habits)
{
    vec_free(&habits->busy);
    vec_free(&habits->tiny_runs);
    ledger_free(&habits->tiny_work);
    map_free(&habits->computing, free_intervals);
    vec_free(&habits->shapes);
}

int64_t device_habits_exposed(struct device_habits *habits, const struct actor *stream,
                              struct interval time)
{
    const struct graph *graph = habits->graph;
    struct intervals *computing = map_get(&habits->computing, stream->device);
    if (!computing) {
        map_put(&habits->computing, stream->device, computing = NEW(struct intervals));
        vec_each (other, &graph->streams)
            if (graph_actor(graph, *other)->device == stream->device)
                vec_each (work, &graph_actor(graph, *other)->nodes)
                    if (node_traits(graph, work) & IS_COMPUTE)
                        intervals_add(computing, node_time(work));
        intervals_settle(computing);
    }
    return interval_length(time) - intervals_overlap(computing, time);
}

static enum kernel_shape read_shape(const struct graph *graph, const struct node *kernel)
{
    enum { OCCUPANCY, ESTIMATE, BLOCKS_PER_SM, REGISTERS, X, Y, Z, COUNT };
    static const char *const keys[COUNT] = {"theoretical_occupancy",
                                            "est. achieved occupancy %",
                                            "blocks per SM",
                                            "registers",
                                            "grid_x",
                                            "grid_y",
                                            "grid_z"};
    struct cell cells[COUNT];
    double values[COUNT];
    struct node_args args = {graph->store, {keys, COUNT}};
    node_args_read(&args, kernel, cells);
    for (size_t i = 0; i < COUNT; i++)
        values[i] =
            cells[i].type == CELL_INT || cells[i].type == CELL_REAL ? cell_number(&cells[i]) : 0;
    node_args_free(&args);
    /* Only a GPU tells registers; other devices may be full with a few groups. */
    double blocks = values[REGISTERS] ? values[X] * values[Y] * values[Z] : 0;
    if (values[BLOCKS_PER_SM] ? values[BLOCKS_PER_SM] < 0.5 : blocks && blocks <= NARROW_GRID)
        return KERNEL_NARROW;
    double occupancy = values[OCCUPANCY] ? values[OCCUPANCY] : values[ESTIMATE];
    return occupancy && occupancy <= THIN_OCCUPANCY ? KERNEL_THIN : KERNEL_FULL;
}

enum kernel_shape device_habits_shape(struct device_habits *habits, const struct node *kernel)
{
    enum { MOST_NAMES = 100000 };
    const struct path_name *name = graph_name(habits->graph, kernel->name);
    if (name->kind != KIND_KERNEL || !(name->traits & IS_COMPUTE) || kernel->name >= MOST_NAMES)
        return KERNEL_FULL;
    vec_extend(&habits->shapes, (size_t)kernel->name + 1);
    uint8_t *shape = &habits->shapes.items[kernel->name];
    if (*shape == KERNEL_UNSEEN)
        *shape = read_shape(habits->graph, kernel);
    return *shape == KERNEL_THIN && (name->traits & IS_TUNED) ? KERNEL_FULL : *shape;
}
