#include "record/capture/switches.h"

#include "record/capture/control.h"
#include "record/cpu/perf.h"
#include "record/os_calls.h"
#include "record/python/sampler.h"

static void tell(struct process *process, int64_t ts, struct wire_gate_news told)
{
    if (process->recording->capture)
        *vec_push(&process->recording->capture->news) = (struct gate_news){ts, told};
}

void switches_hear(struct process *process, const struct parsed *record)
{
    process->switching.holds_capture = record->body.gate.change == WIRE_GATE_OPENED;
    process->switching.is_on |= process->switching.holds_capture;
    process->switching.held_by_plan = record->body.gate.plan_number;
    os_settle_brief_calls(process, record->ts);
    tell(process, record->ts, record->body.gate);
}

static bool is_ended_by_holders(const struct wire_plan *plan)
{
    return plan->closing || (!plan->outlasts_range && (plan->opening == WIRE_OPENS_IN_RANGE ||
                                                       plan->opening == WIRE_OPENS_ON_REQUEST));
}

void switches_release(struct process *process, int64_t ts)
{
    const struct capture *capture = process->recording->capture;
    if (process->switching.holds_capture && capture && is_ended_by_holders(&capture->plan))
        tell(process, ts,
             (struct wire_gate_news){WIRE_GATE_RELEASED, process->switching.held_by_plan});
}

int64_t switches_time_of_held(const struct process *process, int64_t noticed)
{
    const int64_t *since = process->switching.held_since;
    return MIN(noticed >= since[0] ? since[0] : since[1], noticed);
}

static void store_held_of_ring(struct process *process, const struct ring_reader *ring,
                               const struct wire_ring *shared, int64_t now, unsigned flags)
{
    struct wire_held held;
    uint32_t offset = shared->first_offset;
    if (!ring->thread || ring->abandoned || offset < sizeof *process->segment + sizeof held ||
        offset > process->segment_size)
        return;
    memcpy(&held, (const char *)process->segment + offset - sizeof held, sizeof held);
    size_t count = MIN(held.count, WIRE_HELD_LIMIT);
    int64_t since = process->switching.held_since[0];
    for (size_t i = 0; i < count; i++) {
        if (held.channels[i] >= ring->thread->channels[ring->in_handler].count)
            continue;
        struct channel *channel = &ring->thread->channels[ring->in_handler].items[held.channels[i]];
        if (!channel->scope.number)
            continue;
        struct nest *nest = channel_nest(process, ring, channel);
        size_t depth = nest->open.count;
        for (size_t outer = 0; outer < i; outer++)
            depth += held.channels[outer] == held.channels[i];
        uint32_t label = labels_add(&process->recording->labels, &channel->scope, held.names[i],
                                    WIRE_HELD_NAME_SIZE / WIRE_UNIT, 0, NULL);
        nest_insert(nest, depth,
                    &(struct event){nest->track, label, .kind = channel->kind, ROW_CLIPPED | flags,
                                    since, now - since});
    }
}

static void begin_holding(struct process *process, int64_t now)
{
    process->switching.held_since[1] = process->switching.held_since[0];
    process->switching.held_since[0] = now;
}

void switches_store_held(struct process *process, int64_t now, unsigned flags)
{
    if (!process->switching.was_ever_paused || !process->switching.is_on)
        return;
    for (size_t i = 0; i < process->rings.count; i++)
        store_held_of_ring(process, &process->rings.items[i], &process->segment->rings[i], now,
                           flags);
    begin_holding(process, now);
}

void switches_store_held_spans(struct capture *capture)
{
    map_each (slot, &capture->intake->processes)
        switches_store_held(slot->value, capture_now(capture), 0);
}

void switches_mark_edge(struct capture *capture, int64_t ts)
{
    map_each (slot, &capture->intake->processes)
        os_settle_brief_calls(slot->value, MIN(ts, capture_now(capture)));
}

bool switches_any_device(const struct capture *capture)
{
    map_each (slot, &capture->intake->processes)
        if (((const struct process *)slot->value)->segment->gate.uses_device)
            return true;
    return false;
}

static void switches_set_plan(struct process *process, const struct capture *capture)
{
    struct wire_gate *gate = &process->segment->gate;
    gate->plan_number = capture->plan_number - 1;
    atomic_thread_fence(memory_order_release);
    gate->plan = capture->plan;
    gate->progress = 0;
    gate->plan_number = process->switching.plan_number = capture->plan_number;
}

/* If the probe has changed it since before the last drain, there is news to take first. */
static void set_switch(struct process *process, bool is_on, int64_t now)
{
    uint32_t seen = process->switching.seen;
    if (seen == WIRE_CAPTURE_ENDED || wire_is_recording(seen) == is_on ||
        !atomic_compare_exchange_strong(&process->segment->capture, &seen, seen + 1))
        return;
    process->switching.seen++;
    process->switching.is_on = is_on;
    if (!is_on && !process->switching.was_ever_paused) {
        process->switching.was_ever_paused = true;
        begin_holding(process, now);
    }
}

void switches_apply(struct capture *capture)
{
    struct recording *recording = &capture->intake->recording;
    bool is_on = capture->is_open || capture->options->keep_last || capture->news.count;
    bool had_greeted = capture->has_greeted;
    map_each (slot, &capture->intake->processes) {
        struct process *process = slot->value;
        if (process->switching.plan_number != capture->plan_number)
            switches_set_plan(process, capture);
        set_switch(process, is_on, capture->intake->horizon);
        uint64_t progress = process->segment->gate.progress;
        capture->progress = MAX(capture->progress, progress);
        capture->has_greeted = true;
    }
    if (capture->is_open)
        capture->current.followed_at = MIN(capture->current.followed_at, capture_now(capture));
    /* Perf turns itself on during the program's exec, which a greeting shows to be over. */
    if (is_on == capture->are_samplers_on && had_greeted == capture->has_greeted)
        return;
    capture->are_samplers_on = is_on;
    if (recording->perf)
        perf_set_sampling(recording->perf, is_on);
    if (recording->python.sampler)
        python_sampler_set_paused(recording->python.sampler, !is_on);
}
