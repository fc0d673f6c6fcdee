#include "record/os_calls.h"

#include <sys/uio.h>

#define LOOK_EVERY (100 * NS_PER_MS)
/* A call that is shorter has not slept. */
#define SHORTEST_SLEEP NS_PER_US

enum { DEEPEST_NESTING = 64 };

uint32_t os_row_of(struct task *task)
{
    return task_row(task, &task->os_track, "os", "OS runtime");
}

static uint32_t label_of(struct recording *recording, enum wire_os_function function)
{
    if (!recording->os_labels[function]) {
        /* Programs that check their buffers call __read_chk for read. */
        const char *name = wire_os_name(function);
        char *plain = *name == '_'
                          ? xformat("%.*s", (int)(strlen(name) - strlen("___chk")), name + 2)
                          : xstrdup(name);
        recording->os_labels[function] =
            model_label(recording->model, (struct label){plain, "osrt"});
        free(plain);
    }
    return recording->os_labels[function];
}

static size_t describe(struct recording *recording, const struct open_call *call,
                       const struct wire_os_call *result, struct arg args[3])
{
    enum wire_os_form form = wire_os_form(call->function);
    bool moves_bytes = form == OS_READ || form == OS_WRITE;
    size_t count = 0;
    if (form >= OS_LOCK)
        args[count++] = recording_arg(recording, WIRE_KEY_address, (int64_t)call->object);
    else if (form == OS_FILE || moves_bytes)
        args[count++] = recording_arg(recording, WIRE_KEY_fd, (int32_t)call->object);
    if (result && result->outcome < 0)
        args[count++] = recording_arg(recording, WIRE_KEY_error, wrapping_sub(0, result->outcome));
    else if (result && moves_bytes)
        args[count++] = recording_arg(recording, WIRE_KEY_bytes, result->outcome);
    else if (result && (form == OS_CHILD || form == OS_CHILD_INFO))
        args[count++] = recording_arg(recording, WIRE_KEY_pid, result->outcome);
    if (result && result->pipe)
        args[count++] = recording_arg(recording, WIRE_KEY_pipe, (int64_t)result->pipe);
    return count;
}

/* `span` has id 0 if the call was too brief to store, yet it may have woken another. */
static void note_wakeups(struct task *task, const struct open_call *call,
                         const struct wire_os_call *result, struct event_ref span)
{
    struct wakeups *wakeups = &task->image->recording->wakeups;
    enum wire_os_form form = wire_os_form(call->function);
    struct wakeup_event wait = {WAKEUP_ADDRESS, call->object, task, span.end, .wait = span};
    struct wakeup_event release = {WAKEUP_ADDRESS, call->object, task, call->ts,
                                   wire_os_name(call->function)};
    if (result->pipe) {
        wait.type = form == OS_WRITE ? WAKEUP_PIPE_ROOM : WAKEUP_PIPE_DATA;
        release.type = form == OS_WRITE ? WAKEUP_PIPE_DATA : WAKEUP_PIPE_ROOM;
        wait.object = release.object = result->pipe;
    } else if (form == OS_CHILD || form == OS_CHILD_INFO) {
        wait.type = WAKEUP_PROCESS;
        wait.object = (uint64_t)result->outcome;
    }
    wait.is_named = wire_is_named_semaphore(form, call->object);
    wait.is_join = form == OS_JOIN || wait.type == WAKEUP_PROCESS;
    bool is_last_at_barrier = form == OS_BARRIER && result->outcome == 1;
    if (is_last_at_barrier || (result->pipe && form != OS_POLL))
        wakeups_add(wakeups, release);
    if (span.id && result->outcome >= 0 && !is_last_at_barrier &&
        (form >= OS_LOCK || wait.type != WAKEUP_ADDRESS))
        wakeups_add(wakeups, wait);
}

/* `result` is NULL for a call that never returned. */
static void end_call(struct process *process, struct thread *thread, const struct open_call *call,
                     int64_t ts, const struct wire_os_call *result, unsigned flags)
{
    struct recording *recording = process->recording;
    struct event event = {
        .kind = KIND_OS, .flags = flags, .ts = call->ts, .dur = MAX(ts - call->ts, 0)};
    struct event_ref span = {0};
    if (!result || event.dur >= recording->options->os_threshold ||
        wire_os_form(call->function) == OS_JOIN) {
        struct arg args[3];
        event.track = os_row_of(thread->task);
        event.label = label_of(recording, call->function);
        event.stack = call->stack;
        event.args = args;
        event.arg_count = describe(recording, call, result, args);
        span = model_span(recording->model, &event);
    } else {
        process->brief_calls[call->function].count++;
    }
    if (event.dur >= SHORTEST_SLEEP)
        schedule_note_call(thread->task, call->ts, ts, span.id);
    if (result)
        note_wakeups(thread->task, call, result, span);
}

/* A call that was left by longjmp or cancellation is known by a later one at its depth or above. */
static void end_calls_within(struct process *process, struct thread *thread,
                             struct open_calls *open, uint64_t frame, int64_t ts, unsigned flags)
{
    while (open->count && vec_last(open).frame < frame)
        end_call(process, thread, &open->items[--open->count], ts, NULL, flags);
}

bool os_record(struct process *process, struct ring_reader *ring, const struct parsed *record)
{
    const struct wire_os_call *body = &record->body.os_call;
    struct thread *thread = ring->thread;
    struct open_calls *open = &thread->os_calls[ring->in_handler];
    enum wire_os_function function = record->head.channel;
    if (function >= WIRE_OS_FUNCTION_COUNT)
        return false;
    if (record->head.type == WIRE_OS_RELEASE) {
        wakeups_add(&process->recording->wakeups,
                    (struct wakeup_event){
                        WAKEUP_ADDRESS, body->object, thread->task, record->ts,
                        wire_os_name(function),
                        .is_named = wire_is_named_semaphore(wire_os_form(function), body->object)});
        return true;
    }
    bool is_call = record->head.type == WIRE_OS_CALL;
    end_calls_within(process, thread, open,
                     open->count == DEEPEST_NESTING ? UINT64_MAX : body->frame + is_call,
                     record->ts, ROW_UNFINISHED);
    if (is_call) {
        *vec_push(open) = (struct open_call){function, 0, record->ts, body->object, body->frame};
    } else if (open->count && vec_last(open).frame == body->frame) {
        struct open_call *call = &open->items[--open->count];
        int64_t threshold = process->recording->options->stack_thresholds[WIRE_STACK_OF_OS_CALL];
        call->stack = record->ts - call->ts >= threshold ? ring->stack : 0;
        end_call(process, thread, call, record->ts, body, 0);
    }
    ring->stack = 0;
    if (!ring->in_handler)
        thread->task->schedule.in_call_since = open->count ? open->items[0].ts : INT64_MAX;
    return true;
}

void os_begin_thread(struct thread *thread, const struct parsed *record)
{
    const struct image *image = thread->task->image;
    if (!image->is_watched && (image->recording->options->sources & 1U << WIRE_SOURCE_OSRT))
        schedule_begin_estimates(thread->task, record->ts);
}

void os_end_thread(struct process *process, struct thread *thread, int64_t ts, uint64_t handle,
                   unsigned flags)
{
    for (size_t ring = 0; ring < COUNT_OF(thread->os_calls); ring++) {
        end_calls_within(process, thread, &thread->os_calls[ring], UINT64_MAX, ts, flags);
        vec_free(&thread->os_calls[ring]);
    }
    thread->task->schedule.in_call_since = INT64_MAX;
    if (!process->image->is_watched)
        schedule_end(thread->task, ts, flags & ROW_CLIPPED);
    if (handle && (process->recording->options->sources & 1U << WIRE_SOURCE_OSRT))
        wakeups_add(
            &process->recording->wakeups,
            (struct wakeup_event){WAKEUP_ADDRESS, handle, thread->task, ts, "pthread_exit"});
}

void os_count_free_locks(struct process *process, struct ring_reader *ring,
                         const struct wire_ring *shared)
{
    for (size_t lock = 0; lock < WIRE_OS_LOCK_COUNT; lock++) {
        uint64_t count = ((const volatile uint64_t *)shared->free_locks)[lock];
        process->brief_calls[lock].count += count - ring->free_locks[lock];
        ring->free_locks[lock] = count;
    }
}

static void store_brief_calls(struct process *process, int64_t now, bool even_unchanged)
{
    struct model *model = process->recording->model;
    for (enum wire_os_function function = 0; function < WIRE_OS_FUNCTION_COUNT; function++) {
        struct brief_calls *calls = &process->brief_calls[function];
        if (calls->count == (even_unchanged ? 0 : calls->stored))
            continue;
        if (!process->brief_track)
            process->brief_track =
                model_add_named_track(model, process->track, "brief_calls", "Brief OS calls", 0);
        if (!calls->track)
            calls->track =
                model_add_counter(model, process->brief_track, wire_os_name(function), "calls");
        model_counter(model, calls->track, now, (double)(calls->stored = calls->count));
    }
}

void os_store_brief_calls(struct process *process, int64_t now)
{
    store_brief_calls(process, now, false);
}

void os_settle_brief_calls(struct process *process, int64_t edge)
{
    for (size_t i = 0; i < process->rings.count; i++)
        os_count_free_locks(process, &process->rings.items[i], &process->segment->rings[i]);
    if (edge > 0)
        store_brief_calls(process, edge - 1, true);
}

/* If the call has returned meanwhile this is nonsense, but its own stack then takes the place. */
static uint32_t read_blocked_stack(struct process *process, const struct task *task,
                                   const struct open_call *call)
{
    static uint64_t words[WIRE_STACK_LIMIT / sizeof(uint64_t)];
    struct iovec ours = {words, sizeof words};
    struct iovec theirs = {(void *)call->frame, sizeof words}; /* NOLINT(*-int-to-ptr) */
    ssize_t size = process_vm_readv((pid_t)process->pid, &ours, 1, &theirs, 1, 0);
    size_t saved = 2 * sizeof *words;
    if (size < (ssize_t)saved)
        return 0;
    struct wire_stack stack = {words[1], call->frame + saved, words[0],
                               .use = WIRE_STACK_OF_OS_CALL};
    stacks_walk_probe(process->image, call->ts, &stack, view_of(words + 2, (size_t)size - saved),
                      true);
    if (process->recording->options->python.features & WIRE_PYTHON_STACKS)
        stacks_mix(process->recording, python_stack_of_waiting(task, call->ts));
    return stacks_add(process->recording, WIRE_STACK_OF_OS_CALL);
}

void os_look_after(struct process *process, int64_t now)
{
    if (now < process->last_look + LOOK_EVERY)
        return;
    os_store_brief_calls(process, now);
    int64_t threshold = process->recording->options->stack_thresholds[WIRE_STACK_OF_OS_CALL];
    vec_each (thread, &process->threads)
        vec_each (call, &(*thread)->os_calls[0])
            if (!call->was_looked_at && call->ts < process->last_look &&
                now - call->ts >= threshold) {
                call->stack = read_blocked_stack(process, (*thread)->task, call);
                call->was_looked_at = true;
            }
    process->last_look = now;
}
