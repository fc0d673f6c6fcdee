#include "probe/gate.h"

#include "probe/event.h"

enum phase { UNPLANNED, IDLE, ARMED, PRIMED, OPEN };

enum happening {
    SUBMIT_BEGINS,
    SUBMIT_ENDS,
    FRAME_ENDS,
    RANGE_BEGINS,
    RANGE_ENDS,
    START_REQUESTED,
    STOP_REQUESTED,
};

#define BIT(happening) (1U << (happening))

uint64_t gate_range_prefix = WIRE_NO_RANGE_PREFIX;

static unsigned interests_while_armed(const struct wire_plan *plan)
{
    switch (plan->opening) {
    case WIRE_OPENS_AFTER_FRAMES:
        return BIT(FRAME_ENDS);
    case WIRE_OPENS_AFTER_SUBMITS:
        return BIT(SUBMIT_BEGINS);
    case WIRE_OPENS_AFTER_TICKS:
        return BIT(FRAME_ENDS) | BIT(SUBMIT_BEGINS);
    case WIRE_OPENS_IN_RANGE:
        return BIT(RANGE_BEGINS);
    case WIRE_OPENS_ON_REQUEST:
        return BIT(START_REQUESTED);
    default:
        return 0;
    }
}

static unsigned interests_in(const struct wire_plan *plan, enum phase phase)
{
    unsigned release = plan->outlasts_range                     ? 0
                       : plan->opening == WIRE_OPENS_IN_RANGE   ? BIT(RANGE_ENDS)
                       : plan->opening == WIRE_OPENS_ON_REQUEST ? BIT(STOP_REQUESTED)
                                                                : 0;
    unsigned limit = plan->closing == WIRE_CLOSES_AFTER_FRAMES    ? BIT(FRAME_ENDS)
                     : plan->closing == WIRE_CLOSES_AFTER_SUBMITS ? BIT(SUBMIT_ENDS)
                                                                  : 0;
    if (phase == PRIMED)
        return release | (limit == BIT(FRAME_ENDS) ? limit : BIT(SUBMIT_BEGINS));
    return phase == OPEN ? release | limit : phase == ARMED ? interests_while_armed(plan) : 0;
}

static void enter(struct gate_state *gate, enum phase phase)
{
    gate->phase = phase;
    gate->count = 0;
    gate->ignored = ~interests_in(&gate->plan, phase);
}

static void arm(struct gate_state *gate)
{
    uint64_t opening = gate->plan.opening;
    enter(gate, opening == WIRE_OPENS_AT_ONCE ? OPEN : opening == WIRE_OPENS_SOON ? PRIMED : ARMED);
}

static void adopt_plan(struct gate_state *gate, const struct wire_gate *shared)
{
    uint32_t number = shared->plan_number;
    struct wire_plan plan = shared->plan;
    atomic_thread_fence(memory_order_acquire); /* pairs with the release in switches_set_plan */
    if (number % 2 || number != shared->plan_number ||
        (gate->phase != UNPLANNED && number == gate->plan_number))
        return;
    if (!number)
        memcpy(&plan, &settings.numbers[WIRE_FIRST_PLAN], sizeof plan);
    gate->plan = plan;
    gate->plan_number = number;
    arm(gate);
}

static void tell(const struct gate_state *gate, enum wire_gate_change change, uint64_t ticks)
{
    struct wire_gate_news news = {change, gate->plan_number};
    event_write(&(struct record){.type = WIRE_GATE, .ticks = ticks, BODY(news)});
    /* The switch changes even if it is on, so that a recorder that missed the news leaves it. */
    _Atomic uint32_t *capture = &attachment->segment->capture;
    for (uint32_t seen = *capture; change == WIRE_GATE_OPENED && seen != WIRE_CAPTURE_ENDED &&
                                   !atomic_compare_exchange_weak(capture, &seen, (seen + 1) | 1);)
        ;
    session_send(WIRE_DOORBELL, 0, "");
}

static bool meets_condition(struct gate_state *gate, uint64_t ticks)
{
    const struct wire_plan *plan = &gate->plan;
    if (plan->opening == WIRE_OPENS_AFTER_TICKS) {
        gate->count = gate->count ? gate->count : ticks;
        return MAX(ticks, gate->count) - gate->count >= plan->opening_count;
    }
    attachment->segment->gate.progress = ++gate->count;
    /* A frame is counted at its end, and a submit at its beginning. */
    return gate->count - (plan->opening == WIRE_OPENS_AFTER_SUBMITS) >= plan->opening_count;
}

/* False if it waits for something else. */
static bool take(struct gate_state *gate, enum happening what, uint64_t ticks)
{
    if (gate->ignored & BIT(what))
        return false;
    bool is_release = what == RANGE_ENDS || what == STOP_REQUESTED;
    if (gate->phase == OPEN && (is_release || ++gate->count >= gate->plan.closing_count)) {
        tell(gate, is_release ? WIRE_GATE_RELEASED : WIRE_GATE_AT_LIMIT, ticks);
        enum phase next = gate->plan.opening == WIRE_OPENS_AT_ONCE ? PRIMED : ARMED;
        enter(gate, gate->plan.repeats ? next : IDLE);
    } else if (gate->phase == PRIMED && is_release) {
        enter(gate, ARMED);
    } else if (gate->phase == ARMED && meets_condition(gate, ticks)) {
        enter(gate, PRIMED);
    }
    bool needs_no_boundary = !gate->plan.closing && what >= RANGE_BEGINS;
    if (gate->phase == PRIMED && (needs_no_boundary || !(gate->ignored & BIT(what)))) {
        tell(gate, WIRE_GATE_OPENED, ticks);
        enter(gate, OPEN);
    }
    return true;
}

static NOINLINE bool hear_slowly(enum happening what, uint64_t ticks)
{
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    if (!session_attach())
        return false;
    struct gate_state *gate = &attachment->gate;
    while (atomic_exchange(&gate->is_locked, true))
        syscall(SYS_sched_yield);
    adopt_plan(gate, &attachment->segment->gate);
    bool is_taken = take(gate, what, ticks ? ticks : probe_ticks());
    gate->is_locked = false;
    return is_taken;
}

static bool hear(enum happening what, uint64_t ticks)
{
    if (!settings.options)
        return false;
    const struct wire_segment *segment = attachment->segment;
    const struct gate_state *gate = &attachment->gate;
    if (segment && (gate->ignored & BIT(what)) && gate->plan_number == segment->gate.plan_number)
        return false;
    return hear_slowly(what, ticks);
}

static struct wire_gate *shared_gate(void)
{
    static struct wire_gate unshared;
    KEEP_ERRNO;
    if (!attachment || !attachment->segment) {
        BLOCK_SIGNALS;
        session_attach();
    }
    return attachment && attachment->segment ? &attachment->segment->gate : &unshared;
}

void gate_note_device(void)
{
    shared_gate()->uses_device = true;
}

void gate_note_compiling(int change)
{
    shared_gate()->compilations += change;
}

void gate_note_window(uint32_t x11_window)
{
    shared_gate()->window = x11_window;
}

void gate_before_submit(void)
{
    hear(SUBMIT_BEGINS, 0);
}

void gate_after_submit(void)
{
    hear(SUBMIT_ENDS, 0);
}

void gate_next_frame(uint64_t ticks)
{
    hear(FRAME_ENDS, ticks);
}

void gate_request_start(void)
{
    hear(START_REQUESTED, 0);
}

void gate_request_stop(void)
{
    hear(STOP_REQUESTED, 0);
}

bool gate_range_begins(uint16_t channel, const char *name, size_t length)
{
    if (!name || wire_range_prefix(name, length) != gate_range_prefix ||
        channel_source(channel) != WIRE_SOURCE_NVTX ||
        wire_range_hash(name, length) != settings.numbers[WIRE_RANGE_NAME])
        return false;
    const char *domain = channel_domain(channel);
    uint64_t wanted_domain = settings.numbers[WIRE_RANGE_DOMAIN];
    return (!wanted_domain || wanted_domain == wire_range_hash(domain, strlen(domain))) &&
           hear(RANGE_BEGINS, 0);
}

void gate_range_ended(void)
{
    hear(RANGE_ENDS, 0);
}
