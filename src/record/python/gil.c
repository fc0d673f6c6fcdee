#include "record/python/gil.h"

#include "model/python.h"

/* No lock has this address. */
enum { GIL_OBJECT = 1 };

static uint32_t label_of(struct recording *recording, enum wire_gil_state state)
{
    static const struct label labels[WIRE_GIL_STATE_COUNT] = {
        [WIRE_GIL_HOLDING] = {GIL_HOLDING, "python", .color = 0xff5fae84},
        [WIRE_GIL_WAITING] = {GIL_WAITING, "python", .color = 0xffd9776b},
        [WIRE_GIL_HANDING_OVER] = {GIL_HANDING_OVER, "python", .color = 0xffd9b26b},
    };
    if (!recording->gil_labels[state])
        recording->gil_labels[state] = model_label(recording->model, labels[state]);
    return recording->gil_labels[state];
}

static void end_state(struct thread *thread, enum wire_gil_state next, int64_t ts)
{
    struct wakeups *wakeups = &thread->task->image->recording->wakeups;
    struct event_ref span = nest_end(thread->gil, ts, 0);
    struct wakeup_event event = {WAKEUP_ADDRESS, GIL_OBJECT, thread->task, span.end};
    if (thread->gil_state == WIRE_GIL_WAITING)
        event.wait = span;
    else if (next == WIRE_GIL_PASSED)
        event.cause = span.id;
    if (event.wait.id || event.cause)
        wakeups_add(wakeups, event);
    if (thread->gil_state != WIRE_GIL_HOLDING)
        schedule_note_call(thread->task, span.ts, span.end, true);
}

bool gil_record(struct process *process, struct thread *thread, const struct parsed *record)
{
    struct model *model = process->recording->model;
    enum wire_gil_state state = record->head.flags;
    if (state >= WIRE_GIL_STATE_COUNT)
        return false;
    if (thread->gil_state >= WIRE_GIL_HOLDING)
        end_state(thread, state, record->ts);
    thread->gil_state = state;
    if (!thread->os_calls[0].count)
        thread->task->schedule.in_call_since = state > WIRE_GIL_HOLDING ? record->ts : INT64_MAX;
    if (state < WIRE_GIL_HOLDING)
        return true;
    if (!thread->gil)
        thread->gil = nest_create(
            model, model_add_named_track(model, task_track(thread->task), GIL_ROW, "GIL", 0));
    nest_begin(thread->gil, record->ts, label_of(process->recording, state), KIND_OTHER, 0);
    return true;
}

void gil_end_thread(struct thread *thread, int64_t ts, unsigned flags)
{
    if (thread->gil)
        nest_close(thread->gil, ts, flags);
    thread->gil = NULL;
    thread->gil_state = WIRE_GIL_FREE;
}
