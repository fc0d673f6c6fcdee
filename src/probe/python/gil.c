#include "probe/python/gil.h"

#include "probe/python/api.h"

uintptr_t gil_first_condition;

/* A GIL that only one thread has ever wanted explains nothing, so it is not recorded. */
static _Atomic bool is_shared;
/* Python calls us with the GIL's mutex locked, which guards these too. */
static const void *last_holder;
static unsigned waiters;

static GUEST_THREAD_LOCAL struct {
    uint64_t unrecorded_since; /* when it took the GIL, if that was not written */
    bool is_waiting;
} self;

static void write_state(enum wire_gil_state state, uint64_t ticks)
{
    struct writer *writer = writer_enter();
    if (!writer)
        return;
    struct wire_head *head = ring_reserve(&writer->ring, sizeof *head,
                                          state <= WIRE_GIL_PASSED ? RANK_CLOSING : RANK_ORDINARY);
    if (head) {
        *head = (struct wire_head){ticks, 1, .type = WIRE_GIL, .flags = (uint8_t)state};
        ring_publish(&writer->ring, sizeof *head);
    }
    writer_leave(writer);
}

word gil_wait(word condition, word mutex, word deadline, enum wire_os_function function)
{
    bool hands_over = condition != gil_first_condition;
    is_shared = true;
    if (hands_over || !self.is_waiting)
        write_state(hands_over ? WIRE_GIL_HANDING_OVER : WIRE_GIL_WAITING, probe_ticks());
    if (!hands_over && !self.is_waiting) {
        self.is_waiting = true;
        waiters++;
    }
    word result = os_target(function)(condition, mutex, deadline, 0, 0, 0);
    if (hands_over)
        write_state(WIRE_GIL_FREE, probe_ticks());
    return result;
}

static void note_taken(void)
{
    if (last_holder != &self)
        is_shared = true;
    last_holder = &self;
    waiters -= self.is_waiting;
    self.is_waiting = false;
    if (is_shared)
        write_state(WIRE_GIL_HOLDING, probe_ticks());
    else
        self.unrecorded_since = probe_ticks();
}

static void note_released(void)
{
    if (is_shared && self.unrecorded_since)
        write_state(WIRE_GIL_HOLDING, self.unrecorded_since);
    self.unrecorded_since = 0;
    if (is_shared)
        write_state(waiters ? WIRE_GIL_PASSED : WIRE_GIL_FREE, probe_ticks());
}

word gil_signal(word condition, enum wire_os_function function)
{
    if (condition == gil_first_condition)
        note_released();
    else
        note_taken();
    return os_target(function)(condition, 0, 0, 0, 0, 0);
}

void gil_restart(void)
{
    self.unrecorded_since = probe_ticks();
    if (is_shared)
        write_state(WIRE_GIL_FREE, self.unrecorded_since);
    is_shared = false;
    last_holder = &self;
    waiters = 0;
}

void gil_start(void)
{
    gil_restart();
    gil_first_condition =
        python_gil_holder_address(&py.layout, py.runtime, (uintptr_t)py.PyInterpreterState_Main()) +
        PYTHON_GIL_CONDITION;
}

void gil_stop(void)
{
    if (gil_first_condition && is_shared)
        write_state(WIRE_GIL_FREE, probe_ticks());
    gil_first_condition = 0;
}
