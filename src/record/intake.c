#include "record/intake.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_calls.h"
#include "record/console.h"
#include "record/cpu/perf.h"
#include "record/process.h"
#include "record/run_notes.h"
#include "record/vulkan/manifest.h"

enum {
    CHECKPOINT_MS = 500,
    SHARED_CHECKPOINT_MS = 2000, /* where a whole job may be writing to one server */
    CHECKPOINTS_PER_SNAPSHOT = 2,
    BUSY_BYTES = 512 << 10, /* a pass that found this much is followed by the next at once */
    BRISK_BYTES = 32 << 10,
    LETTERS_PER_PASS = 256,
};

static void finish_process(struct intake *intake, int64_t pid)
{
    struct process *process = map_remove(&intake->processes, (uint64_t)pid);
    int64_t now = timebase_now(&intake->recording.timebase);
    python_watch_advance(&intake->recording, intake->end); /* its last stacks need the samples */
    if (process)
        process_finish(process,
                       process->image->is_watched ? perf_foresee_exit(process->image, now) : now,
                       false);
}

static void watch(struct intake *intake, int fd, uint64_t pid)
{
    epoll_ctl(intake->epoll, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN, .data.u64 = pid});
}

static void welcome(struct intake *intake, const struct letter *letter)
{
    struct recording *recording = &intake->recording;
    int64_t ts = timebase_convert(&recording->timebase, letter->message.ticks);
    struct process *replaced = map_remove(&intake->processes, (uint64_t)letter->pid);
    if (replaced)
        process_finish(replaced, ts, false);
    /* Up to the fork or exec that made it, and no further: it may have been replaced since. */
    if (recording->perf)
        perf_advance(recording, ts);
    struct process *process = process_create(recording, letter->pid, letter->message.text, ts,
                                             letter->segment, letter->segment_size);
    map_put(&intake->processes, (uint64_t)letter->pid, process);
    ranks_tell(process->image, letter->message.rank);
    if (store_failure(intake->recording.model->store))
        process_end_capture(process);
    process->pidfd = (int)syscall(SYS_pidfd_open, letter->pid, 0);
    if (process->pidfd >= 0)
        watch(intake, process->pidfd, (uint64_t)letter->pid);
    else if (errno == ESRCH)
        finish_process(intake, letter->pid);
}

static void leave_out(struct recording *recording, const struct letter *letter)
{
    int64_t ts = timebase_convert(&recording->timebase, letter->message.ticks);
    if (recording->perf)
        perf_advance(recording, ts);
    image_leave_out(recording, letter->pid, ts);
}

static uint64_t drain_processes(struct intake *intake)
{
    uint64_t bytes = 0;
    map_each (slot, &intake->processes)
        bytes += process_drain(slot->value);
    return bytes;
}

static void read_letter(struct intake *intake, const struct letter *letter)
{
    struct model *model = intake->recording.model;
    const struct wire_message *message = &letter->message;
    if (letter->segment)
        welcome(intake, letter);
    else if (message->type == WIRE_LEFT_OUT)
        leave_out(&intake->recording, letter);
    else if (message->type == WIRE_UNHOOKABLE)
        note_unhookable(model, message->text, message->detail);
    else if (message->type == WIRE_GOODBYE && letter->pid == intake->recording.options->pid)
        intake->end =
            MIN(intake->end, timebase_convert(&intake->recording.timebase, message->ticks));
    else if (message->type != WIRE_DOORBELL && message->type != WIRE_GOODBYE)
        model_diagnose(model, DIAGNOSTIC(LOSS, "record", "process_untraced", .count = 1),
                       "%s (pid %d) could not share memory with the recorder: %s", message->text,
                       (int)letter->pid,
                       strerror(letter->failure ? letter->failure : message->detail));
}

/* False if more may be waiting. */
static bool read_letters(struct intake *intake)
{
    struct letter letters[LETTERS_PER_PASS];
    size_t count = 0;
    bool has_newcomer = false;
    while (count < COUNT_OF(letters) && mailbox_receive(intake->mailbox.fd, &letters[count]))
        has_newcomer |= letters[count++].segment != NULL;
    /* A thread's switches are judged by its calls, so those must be in before perf advances. */
    if (has_newcomer && intake->recording.perf)
        drain_processes(intake);
    for (size_t i = 0; i < count; i++) {
        read_letter(intake, &letters[i]);
        struct process *process =
            letters[i].segment ? map_get(&intake->processes, (uint64_t)letters[i].pid) : NULL;
        if (process)
            process_drain(process);
    }
    return count < COUNT_OF(letters);
}

/* Where the kernel has no pidfd, or descriptors have run out. */
static void poll_for_exits(struct intake *intake)
{
    VEC(int64_t) gone = {0};
    map_each (slot, &intake->processes) {
        const struct process *process = slot->value;
        if (process->pidfd < 0 && kill((pid_t)process->pid, 0) != 0 && errno == ESRCH)
            *vec_push(&gone) = process->pid;
    }
    vec_each (pid, &gone)
        finish_process(intake, *pid);
    vec_free(&gone);
}

static void stop_recording(struct intake *intake, int failure)
{
    intake->failure_reported = true;
    map_each (slot, &intake->processes)
        process_end_capture(slot->value);
    char *message =
        xformat("cannot write %s: %s; the recording has stopped, and the program runs on",
                intake->destination.path, strerror(failure));
    intake->recording.options->warn(message);
    free(message);
}

static uint64_t drain_all(struct intake *intake, int64_t now)
{
    struct model *model = intake->recording.model;
    uint64_t bytes = drain_processes(intake);
    bytes += console_drain(intake->recording.console, model, &intake->recording.timebase);
    if (now >= intake->next_checkpoint) {
        if (intake->checkpoints++ % CHECKPOINTS_PER_SNAPSHOT == 0)
            timebase_snapshot(&intake->recording.timebase, model);
        ranks_note_places(&intake->recording);
        model_checkpoint(model, now);
        intake->next_checkpoint = now + intake->checkpoint_period;
    }
    if (store_failure(model->store) && !intake->failure_reported)
        stop_recording(intake, store_failure(model->store));
    return bytes;
}

static void await_events(struct intake *intake, int nap_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(intake->epoll, events, COUNT_OF(events), nap_ms);
    bool has_exit = false;
    for (int i = 0; i < count; i++)
        has_exit |= events[i].data.u64 != 0;
    /* An exit takes in all of Python's samples, which must not go to a program that an exec has
     * replaced meanwhile. */
    if (has_exit && intake->recording.python.sampler)
        read_letters(intake);
    for (int i = 0; i < count; i++)
        if (events[i].data.u64)
            finish_process(intake, (int64_t)events[i].data.u64);
}

bool intake_open_mailbox(struct intake *intake, struct error *error)
{
    const struct record_options *options = intake->recording.options;
    bool wants_python = options->python.period || options->python.features ||
                        (options->sources & 1U << WIRE_SOURCE_PYTHON);
    if (!mailbox_open(&intake->mailbox, error))
        return false;
    if ((!wants_python || mailbox_open_side(&intake->mailbox, error)) &&
        selection_publish(&options->python.rules, &intake->mailbox, error) &&
        vulkan_manifest_write(intake->mailbox.folder, options, error))
        return true;
    mailbox_close(&intake->mailbox);
    return false;
}

void intake_begin(struct intake *intake)
{
    intake->epoll = epoll_create1(EPOLL_CLOEXEC);
    intake->nap_ms = 1;
    bool is_shared = intake->recording.options->job.own.rank >= 0 &&
                     file_is_on_network(intake->recording.model->store->file.fd);
    intake->checkpoint_period = (is_shared ? SHARED_CHECKPOINT_MS : CHECKPOINT_MS) * NS_PER_MS;
    intake->end = INT64_MAX;
    intake_wake_on(intake, intake->mailbox.fd);
    intake_wake_on(intake, intake->signals.fd);
}

void intake_wake_on(struct intake *intake, int fd)
{
    if (fd >= 0)
        watch(intake, fd, 0);
}

void intake_wait(struct intake *intake)
{
    await_events(intake, intake->nap_ms);
}

bool intake_greet(struct intake *intake)
{
    intake->horizon = timebase_now(&intake->recording.timebase);
    intake->has_read_all = read_letters(intake);
    intake->horizon = MIN(intake->horizon, intake->end);
    if (intake->has_read_all)
        intake->recording.python.greeted_until = intake->horizon;
    python_watch_advance(&intake->recording, intake->horizon);
    poll_for_exits(intake);
    return intake->has_read_all;
}

void intake_drain(struct intake *intake)
{
    struct recording *recording = &intake->recording;
    uint64_t bytes = drain_all(intake, timebase_now(&recording->timebase));
    if (intake->has_read_all)
        recording_advance(recording, intake->horizon);
    intake->nap_ms = bytes >= BUSY_BYTES ? 0
                     : bytes >= BRISK_BYTES
                         ? 1
                         : MIN(2 * intake->nap_ms + 1, recording_longest_nap_ms(recording));
}

int64_t intake_end(struct intake *intake)
{
    await_events(intake, 0);
    map_each (slot, &intake->processes)
        process_finish(slot->value, MIN(timebase_now(&intake->recording.timebase), intake->end),
                       true);
    map_free(&intake->processes, NULL);
    close(intake->epoll);
    return MIN(timebase_now(&intake->recording.timebase), intake->end);
}
