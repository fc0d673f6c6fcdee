/* Adds up a thread's traced calls. A call's caller is the latest call that contains it. */
#include "analysis/python/adding.h"

/* A dictionary that has forgotten gives a function ever new ids. */
enum { MOST_REMEMBERED = 1 << 18 };

struct open_call {
    struct python_function *function;
    struct python_totals *by_caller; /* may be NULL */
    int64_t end;
    int64_t counted_until; /* the time before this has gone to a callee or to `self_ns` */
    double self_ns, total_ns;
};

struct thread {
    struct python_profile *profile;
    struct store *store;
    struct filter window;
    struct map known; /* functions, by stack and label */
    VEC(struct open_call) open;
};

static struct python_function *function_of(struct thread *thread, const struct row *span)
{
    uint64_t key = (uint64_t)span->stack << 32 | span->label;
    struct python_function *function = map_get(&thread->known, key);
    if (function)
        return function;
    struct frame frame;
    /* Another tool's stack, if there is one, says where the call came from. */
    const char *language = store_frame(thread->store, span->stack, &frame)
                               ? store_string(thread->store, frame.language)
                               : NULL;
    function =
        language && strcmp(language, "python") == 0
            ? python_function_of_frame(thread->profile, thread->store, &frame)
            : python_function_named(thread->profile, store_label(thread->store, span->label).name);
    if (thread->known.count < MOST_REMEMBERED)
        map_put(&thread->known, key, function);
    return function;
}

static double time_between(int64_t from, int64_t to)
{
    return from < to ? (double)((uint64_t)to - (uint64_t)from) : 0;
}

static void count_call(struct python_totals *totals, const struct open_call *call)
{
    totals->calls++;
    totals->self_ns += call->self_ns;
    if (--totals->mark == 0) {
        totals->primitive_calls++;
        totals->total_ns += call->total_ns;
    }
}

static void end_call(struct thread *thread)
{
    struct open_call *call = &thread->open.items[--thread->open.count];
    call->self_ns += time_between(call->counted_until, MIN(call->end, thread->window.max_ts));
    count_call(&call->function->totals, call);
    if (call->by_caller)
        count_call(call->by_caller, call);
}

static void begin_call(struct thread *thread, const struct row *span)
{
    int64_t from = MAX(span->ts, thread->window.min_end);
    int64_t to = MIN(row_end(span), thread->window.max_ts);
    struct open_call call = {function_of(thread, span), .end = row_end(span), .counted_until = from,
                             .total_ns = time_between(from, to)};
    if (thread->open.count) {
        struct open_call *caller = &vec_last(&thread->open);
        caller->self_ns += time_between(caller->counted_until, from);
        caller->counted_until = MAX(caller->counted_until, to);
        call.by_caller = python_totals_by_caller(thread->profile, call.function, caller->function);
    }
    call.function->totals.mark++;
    if (call.by_caller)
        call.by_caller->mark++;
    *vec_push(&thread->open) = call;
}

void python_add_calls(struct python_profile *profile, struct store *store, struct merge *spans,
                      struct filter window)
{
    struct thread thread = {profile, store, window};
    for (const struct merge_source *next; (next = merge_next(spans));) {
        if (next->row->kind != KIND_PYTHON)
            continue;
        while (thread.open.count && vec_last(&thread.open).end < row_end(next->row))
            end_call(&thread);
        begin_call(&thread, next->row);
    }
    while (thread.open.count)
        end_call(&thread);
    vec_free(&thread.open);
    map_free(&thread.known, NULL);
}
