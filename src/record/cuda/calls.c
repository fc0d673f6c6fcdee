#include "record/cuda/calls.h"

#include "record/cuda/order.h"

/* A call's records may be in two buffers, and these may come one after the other. */
#define SETTLING_TIME (20 * NS_PER_MS)

/* Work may take any time, and some calls have no records at all, as a copy of nothing. So it is the
 * number of later calls that ends the wait. A call that is settled without its records, or before
 * the last of a graph's, still links to them as their launch until it is forgotten. */
enum { MOST_UNSETTLED = 1 << 19, MOST_SETTLED = 1 << 12, MOST_OVERDUE = 1 << 19 };
enum { RECENT_CALLS = 1 << 19 };

static void enqueue(struct call_queue *queue, struct cuda_call *call)
{
    call->next = NULL;
    *(queue->count++ ? &queue->last->next : &queue->first) = call;
    queue->last = call;
}

static struct cuda_call *dequeue(struct call_queue *queue)
{
    struct cuda_call *call = queue->first;
    queue->first = call->next;
    queue->count--;
    return call;
}

struct cuda_call *cuda_add_call(struct cuda *cuda, uint32_t correlation, enum wire_cuda_role role,
                                struct event_ref span)
{
    struct cuda_call *call = cuda->spare.count ? dequeue(&cuda->spare) : xmalloc(sizeof *call);
    *call = (struct cuda_call){NULL,
                               span,
                               span.end,
                               correlation,
                               (uint8_t)role,
                               .has_returned = role == WIRE_CUDA_LAUNCHES,
                               .is_after_end = cuda->has_ended};
    if (!cuda->recent_calls)
        cuda->recent_calls = xcalloc(RECENT_CALLS, sizeof(struct cuda_call *));
    struct cuda_call **slot = &cuda->recent_calls[correlation % RECENT_CALLS];
    if (*slot)
        map_put(&cuda->displaced_calls, (*slot)->correlation, *slot);
    *slot = call;
    enqueue(&cuda->unsettled, call);
    return call;
}

struct cuda_call *cuda_find_call(const struct cuda *cuda, uint32_t correlation)
{
    struct cuda_call *call =
        cuda->recent_calls ? cuda->recent_calls[correlation % RECENT_CALLS] : NULL;
    return call && call->correlation == correlation ? call
                                                    : map_get(&cuda->displaced_calls, correlation);
}

struct cuda_call *cuda_hear_of_call(struct cuda *cuda, uint32_t correlation, int64_t now)
{
    struct cuda_call *call = cuda_find_call(cuda, correlation);
    if (call && call->is_settled && !call->has_records && call->role != WIRE_CUDA_ALLOCATES)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "waits_unlinked", .count = 1,
                                       .bearing = BEARS_ON_ITS_MOMENT, .timed = true,
                                       .ts = call->span.ts),
                       "work and waits lack the links between them, as their records came over "
                       "half a million calls late");
    if (call) {
        call->has_records = true;
        call->heard_at = now;
    }
    return call;
}

struct cuda_call_extras *cuda_call_extras(struct cuda_call *call)
{
    if (!call->extras)
        call->extras = NEW(struct cuda_call_extras);
    return call->extras;
}

static bool lacks_work(const struct cuda *cuda, const struct cuda_call *call)
{
    /* After a last flush, a copy without a record is one that had nothing to do. */
    return !call->has_records && !call->needs_no_records &&
           (call->role == WIRE_CUDA_LAUNCHES ||
            (call->role == WIRE_CUDA_TRANSFERS &&
             (cuda->was_cut_short || call->is_after_end || cuda->has_lost_records_to_rival)));
}

static const char *cause_of_loss(const struct cuda *cuda, const struct cuda_call *call)
{
#define CURE "; run without torch.profiler or the like"
    if (cuda->has_lost_records_to_rival)
        return "as another tool in the program took CUPTI's records" CURE;
    if (cuda->was_cut_short || call->is_after_end)
        return "as their process ended before CUPTI delivered it";
    return cuda->has_dropped ? "as CUPTI dropped it"
                             : "though CUPTI dropped none. Another tool may have taken it" CURE;
}

static void forget(struct cuda *cuda, struct cuda_call *call)
{
    if (call->is_lost && !call->has_records)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "device_work_unfinished", .count = 1,
                                       .bearing = BEARS_ON_ITS_MOMENT, .timed = true,
                                       .ts = call->span.ts),
                       "launches have no device work, %s", cause_of_loss(cuda, call));
    struct cuda_call **slot = &cuda->recent_calls[call->correlation % RECENT_CALLS];
    if (*slot == call)
        *slot = NULL;
    else if (map_get(&cuda->displaced_calls, call->correlation) == call) /* ids wrap around */
        map_remove(&cuda->displaced_calls, call->correlation);
    if (call->extras) {
        vec_free(&call->extras->streams);
        vec_free(&call->extras->children);
        free(call->extras);
    }
    enqueue(&cuda->spare, call);
}

static void settle_first(struct cuda *cuda)
{
    struct cuda_call *call = dequeue(&cuda->unsettled);
    call->is_lost = lacks_work(cuda, call);
    call->is_settled = true;
    cuda_apply_order(cuda, call);
    bool may_get_more = call->role == WIRE_CUDA_LAUNCHES && !call->needs_no_records;
    struct call_queue *queue = !call->has_records && !call->needs_no_records ? &cuda->overdue
                               : may_get_more && call->is_graph              ? &cuda->settled
                                                                             : NULL;
    if (!queue) {
        forget(cuda, call);
        return;
    }
    enqueue(queue, call);
    if (queue->count > (queue == &cuda->overdue ? MOST_OVERDUE : MOST_SETTLED))
        forget(cuda, dequeue(queue));
}

static bool is_ripe(const struct cuda_call *call, int64_t now)
{
    if (call->needs_no_records)
        return true;
    return call->has_records && call->has_returned && now - call->heard_at >= SETTLING_TIME;
}

int64_t cuda_settle_calls(struct cuda *cuda, int64_t now)
{
    struct call_queue *waiting = &cuda->unsettled;
    while (waiting->count && (waiting->count > MOST_UNSETTLED || is_ripe(waiting->first, now)))
        settle_first(cuda);
    return waiting->count ? waiting->first->span.ts : now - SETTLING_TIME;
}

void cuda_calls_finish(struct cuda *cuda)
{
    cuda->was_cut_short = !cuda->has_ended;
    while (cuda->unsettled.count)
        settle_first(cuda);
    while (cuda->settled.count)
        forget(cuda, dequeue(&cuda->settled));
    while (cuda->overdue.count)
        forget(cuda, dequeue(&cuda->overdue));
    while (cuda->spare.count)
        free(dequeue(&cuda->spare));
    map_free(&cuda->displaced_calls, NULL);
    free(cuda->recent_calls);
}
