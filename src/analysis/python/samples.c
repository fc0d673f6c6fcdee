/* Adds up a thread's samples: first by stack, so that each stack is walked once. */
#include <math.h>

#include "analysis/python/adding.h"

enum { MOST_HELD = 1 << 16 }; /* stacks, and frames */

struct stack_weight {
    double ns;
    int64_t samples;
};

struct thread {
    struct python_profile *profile;
    struct store *store;
    struct map weights; /* by stack */
    struct map known; /* functions, by frame */
};

static struct python_function *function_of(struct thread *thread, uint32_t id,
                                           const struct frame *frame)
{
    struct python_function *function = map_get(&thread->known, id);
    if (!function) {
        if (thread->known.count == MOST_HELD)
            map_free(&thread->known, NULL);
        function = python_function_of_frame(thread->profile, thread->store, frame);
        map_put(&thread->known, id, function);
    }
    return function;
}

static void count_stack(struct python_totals *totals, const struct stack_weight *weight,
                        bool is_leaf, uint64_t mark)
{
    totals->self_ns += is_leaf ? weight->ns : 0;
    if (totals->mark == mark)
        return;
    totals->mark = mark;
    totals->primitive_calls = totals->calls += weight->samples;
    totals->total_ns += weight->ns;
}

static void add_stack(struct thread *thread, uint32_t stack, const struct stack_weight *weight)
{
    uint64_t mark = ++thread->profile->stacks_added;
    struct python_function *callee = NULL;
    struct frame frame;
    for (size_t above_leaf = 0; store_frame(thread->store, stack, &frame); above_leaf++) {
        struct python_function *function = function_of(thread, stack, &frame);
        count_stack(&function->totals, weight, above_leaf == 0, mark);
        function->own_samples += above_leaf == 0 ? weight->samples : 0;
        struct python_totals *by_caller =
            callee ? python_totals_by_caller(thread->profile, callee, function) : NULL;
        if (by_caller)
            count_stack(by_caller, weight, above_leaf == 1, mark);
        callee = function;
        stack = frame.parent;
    }
}

static void add_held_stacks(struct thread *thread)
{
    map_each (slot, &thread->weights)
        add_stack(thread, (uint32_t)slot->key, slot->value);
    map_free(&thread->weights, free);
}

static void hold(struct thread *thread, uint32_t stack, double ns)
{
    struct stack_weight *weight = map_get(&thread->weights, stack);
    if (!weight)
        map_put(&thread->weights, stack, weight = NEW(struct stack_weight));
    weight->ns += ns;
    weight->samples++;
    if (thread->weights.count == MOST_HELD)
        add_held_stacks(thread);
}

/* The sampler may be late, but a thread that has left Python is sampled no more. */
static bool is_current(const struct row *python_sample, int64_t ts)
{
    return (double)wrapping_sub(ts, python_sample->ts) <= 2 * python_sample->number;
}

void python_add_samples(struct python_profile *profile, struct store *store, struct merge *samples,
                        bool weighs_cpu_time)
{
    struct thread thread = {profile, store};
    struct row latest = {0};
    int64_t last_label = -1;
    bool is_python = false, is_cpu = false;
    for (const struct merge_source *next; (next = merge_next(samples));) {
        const struct row *sample = next->row;
        if (sample->label != last_label) {
            last_label = sample->label;
            is_python = sample_label_is_time(store, sample->label, "python");
            is_cpu = sample_label_is_time(store, sample->label, "cpu");
        }
        if (!isfinite(sample->number) || !(sample->number > 0))
            continue;
        if (is_python)
            latest = *sample;
        if (weighs_cpu_time ? is_cpu && is_current(&latest, sample->ts) : is_python)
            hold(&thread, latest.stack, sample->number);
    }
    add_held_stacks(&thread);
    map_free(&thread.known, NULL);
}
