/* A run in memory, as what depended on what.
 *
 * An actor is a thread or a stream. A thread runs on by itself, except in its waits. A piece of a
 * stream's work starts after its launch, the work before it, and its waits. No cause is later than
 * its effect, and no two waits of a thread overlap, whatever the trace says. */
#pragma once

#include "analysis/input.h"
#include "analysis/path/intervals.h"
#include "analysis/path/names.h"
#include "base/clock.h"

#define NONE UINT32_MAX
#define CLOCK_DISAGREEMENT (20 * NS_PER_US) /* real traces have a few microseconds */

enum node_flag {
    NODE_DOUBTFUL = 1 << 0, /* one of its ends was not seen */
    NODE_HAS_INNER = 1 << 1,
    NODE_IN_CALL = 1 << 2, /* it is, or lies within, a call of a device API */
    NODE_IN_INPUT = 1 << 3, /* likewise for IS_INPUT */
    NODE_IN_COLLECTIVE = 1 << 4,
    NODE_AWAITS_WORK = 1 << 5,
    NODE_HAS_LAUNCHED = 1 << 6,
    NODE_SHARES_LAUNCH = 1 << 7, /* with earlier work */
    NODE_PAGEABLE = 1 << 8,
    NODE_ON_PIPE = 1 << 9,
};

struct node {
    int64_t ts, end;
    uint64_t id : 53, flags : 11;
    uint32_t name;
    /* On a thread, the innermost node that contains it. On a stream, the earlier work that ends
     * last.
     */
    union {
        uint32_t outer, before;
    };
};

/* A time on an actor. On a stream, it lies within that node. */
struct place {
    uint32_t actor, node;
    int64_t ts;
};

enum wait_type {
    WAIT_FOR_WORK,
    WAIT_FOR_THREAD,
    WAIT_FOR_LOCK,
    WAIT_FOR_GIL,
    WAIT_FOR_RANK,
    WAIT_TO_START,
    WAIT_UNSEEN, /* took no time, but would in a run at other speeds */
};

/* One that has several causes is several, with the same times and the latest cause last. */
struct wait {
    int64_t since, until;
    struct place cause;
    uint32_t node; /* the waiting call or work; may be NONE */
    uint8_t type;
    bool is_inferred;
};

struct launch {
    uint32_t thread, call; /* NONE if the call is not known */
};

struct sample {
    int64_t ts;
    uint32_t stack, weight;
};

struct call_stack {
    uint32_t node, stack;
};

enum actor_type {
    ACTOR_THREAD,
    ACTOR_STREAM,
    ACTOR_ASIDE, /* a process's ranges that are of no thread */
};

struct actor {
    enum actor_type type;
    uint32_t track, process, device; /* tracks */
    struct interval life;
    VEC(struct node) nodes; /* by start, the outer first */
    VEC(struct wait) waits; /* by end */
    bool ends_run; /* the run lasts until all such have ended */

    VEC(struct sample) samples; /* Python's if there are any, else the CPU's */
    VEC(struct call_stack) call_stacks; /* of those nodes that have one */
    struct intervals preempted, asleep; /* the second outside of traced calls */
    struct intervals holding_gil;
    size_t launch_count;
    bool has_os_calls, samples_python;

    struct launch *launches; /* one for each node */
};

struct graph {
    struct store *store;
    struct interval extent; /* what was read */
    struct interval window; /* what was asked for; lies within that */
    struct path_names names;
    VEC(struct actor) actors;
    VEC(uint32_t) streams;
    uint32_t *actor_of_track;
    uint32_t main; /* the thread that drives the program, or NONE */
    uint32_t last; /* where the run ends, or NONE */
    bool is_recorded, joins_ranks;
    struct map semaphores; /* the address that each wait for one had, by its id */
};

struct graph *graph_read(struct store *store, struct filter window);
/* Leaves out the links between ranks, so that a collective's kernel keeps its whole time. */
struct graph *graph_read_ranks_apart(struct store *store, struct filter window);
void graph_free(struct graph *graph);

static inline struct actor *graph_actor(const struct graph *graph, uint32_t actor)
{
    return &graph->actors.items[actor];
}

static inline uint32_t graph_index(const struct graph *graph, const struct actor *actor)
{
    return (uint32_t)(actor - graph->actors.items);
}

static inline const struct path_name *graph_name(const struct graph *graph, uint32_t name)
{
    return &graph->names.all.items[name];
}

static inline unsigned node_traits(const struct graph *graph, const struct node *node)
{
    return graph_name(graph, node->name)->traits;
}

static inline enum event_kind node_kind(const struct graph *graph, const struct node *node)
{
    return graph_name(graph, node->name)->kind;
}

static inline struct interval node_time(const struct node *node)
{
    return (struct interval){node->ts, node->end};
}

/* NULL for NONE. */
static inline struct node *actor_node(const struct actor *actor, uint32_t node)
{
    return node == NONE ? NULL : &actor->nodes.items[node];
}

/* The call that launched a piece of work, or NULL. */
static inline struct node *work_call(const struct graph *graph, const struct actor *stream,
                                     uint32_t work)
{
    struct launch launch = stream->launches[work];
    return launch.thread == NONE ? NULL
                                 : actor_node(graph_actor(graph, launch.thread), launch.call);
}

static inline bool wait_blocked(const struct wait *wait)
{
    return wait->cause.ts > wait->since;
}

static inline bool sample_spins(struct graph *graph, const struct sample *sample)
{
    uint32_t name = path_name_of_stack(&graph->names, sample->stack);
    return graph_name(graph, name)->traits & IS_SPINNING;
}

/* The last node that had started by then, or NONE. */
uint32_t actor_latest_node(const struct actor *actor, int64_t ts);
/* The innermost node of a thread at that time, or NONE. */
uint32_t thread_node_at(const struct actor *thread, int64_t ts);
/* The wait in which the thread was blocked then, or NULL. */
const struct wait *thread_wait_at(const struct actor *thread, int64_t ts);

/* When the host let a piece of work go. Its actor is NONE if that is not known. */
struct place work_launch_place(const struct graph *graph, const struct actor *stream,
                               uint32_t work);
/* Likewise, when the work before it did. */
struct place work_turn_place(const struct graph *graph, const struct actor *stream, uint32_t work);

/* The stages of graph_read. */
void graph_read_spans(struct graph *graph);
void graph_read_device_links(struct graph *graph);
void graph_infer_device_waits(struct graph *graph);
void graph_read_thread_links(struct graph *graph);
void graph_infer_hand_offs(struct graph *graph);
void graph_infer_lifetimes(struct graph *graph);
void graph_read_rank_links(struct graph *graph);
void graph_infer_unseen_waits(struct graph *graph);
/* Puts an actor's waits in order, after some were added. */
void actor_settle_waits(struct actor *actor);
