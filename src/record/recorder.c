#include "record/recorder.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

#include "record/cpu/perf.h"
#include "record/destination.h"
#include "record/launch.h"
#include "record/probe_settings.h"
#include "record/process.h"
#include "record/run_notes.h"

enum {
    CHECKPOINT_MS = 500,
    CHECKPOINTS_PER_SNAPSHOT = 2,
    BUSY_BYTES = 512 << 10, /* a pass that found this much is followed by the next at once */
    BRISK_BYTES = 32 << 10,
    LETTERS_PER_PASS = 256,
};

struct recorder {
    struct recording recording;
    const struct record_options *options;
    struct mailbox mailbox;
    struct signals signals;
    struct launch launch;
    struct destination destination;
    struct perf_access access;
    int epoll;
    struct map processes; /* by pid */
    pid_t program; /* 0 once it has ended */
    int wait_status;
    int64_t deadline; /* for lingering children */
    int64_t next_checkpoint;
    unsigned checkpoints;
    bool failure_reported;
};

static void finish_process(struct recorder *recorder, int64_t pid)
{
    struct process *process = map_remove(&recorder->processes, (uint64_t)pid);
    int64_t now = timebase_now(&recorder->recording.timebase);
    if (process)
        process_finish(process,
                       process->image->is_watched ? perf_foresee_exit(process->image, now) : now,
                       false);
}

static void watch(struct recorder *recorder, int fd, uint64_t pid)
{
    epoll_ctl(recorder->epoll, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN, .data.u64 = pid});
}

static void welcome(struct recorder *recorder, const struct letter *letter)
{
    struct recording *recording = &recorder->recording;
    int64_t ts = timebase_convert(&recording->timebase, letter->message.ticks);
    struct process *replaced = map_remove(&recorder->processes, (uint64_t)letter->pid);
    if (replaced)
        process_finish(replaced, ts, false);
    /* Up to the fork or exec that made it, and no further: it may have been replaced since. */
    if (recording->perf)
        perf_advance(recording, ts);
    struct process *process = process_create(recording, letter->pid, letter->message.text, ts,
                                             letter->segment, letter->segment_size);
    map_put(&recorder->processes, (uint64_t)letter->pid, process);
    if (store_failure(recorder->recording.model->store))
        process_end_capture(process);
    process->pidfd = (int)syscall(SYS_pidfd_open, letter->pid, 0);
    if (process->pidfd >= 0)
        watch(recorder, process->pidfd, (uint64_t)letter->pid);
    else if (errno == ESRCH)
        finish_process(recorder, letter->pid);
}

static uint64_t drain_processes(struct recorder *recorder)
{
    uint64_t bytes = 0;
    map_each (slot, &recorder->processes)
        bytes += process_drain(slot->value);
    return bytes;
}

static void read_letter(struct recorder *recorder, const struct letter *letter)
{
    struct model *model = recorder->recording.model;
    const struct wire_message *message = &letter->message;
    if (letter->segment)
        welcome(recorder, letter);
    else if (message->type == WIRE_UNHOOKABLE)
        note_unhookable(model, message->text, message->detail);
    else if (message->type != WIRE_DOORBELL)
        model_diagnose(model, DIAGNOSTIC(LOSS, "record", "process_untraced", .count = 1),
                       "%s (pid %d) could not share memory with the recorder: %s", message->text,
                       (int)letter->pid,
                       strerror(letter->failure ? letter->failure : message->detail));
}

/* False if more may be waiting. */
static bool read_letters(struct recorder *recorder)
{
    struct letter letters[LETTERS_PER_PASS];
    size_t count = 0;
    bool has_newcomer = false;
    while (count < COUNT_OF(letters) && mailbox_receive(&recorder->mailbox, &letters[count]))
        has_newcomer |= letters[count++].segment != NULL;
    /* A thread's switches are judged by its calls, so those must be in before perf advances. */
    if (has_newcomer && recorder->recording.perf)
        drain_processes(recorder);
    for (size_t i = 0; i < count; i++) {
        read_letter(recorder, &letters[i]);
        struct process *process =
            letters[i].segment ? map_get(&recorder->processes, (uint64_t)letters[i].pid) : NULL;
        if (process)
            process_drain(process);
    }
    return count < COUNT_OF(letters);
}

/* Where the kernel has no pidfd, or descriptors have run out. */
static void poll_for_exits(struct recorder *recorder)
{
    VEC(int64_t) gone = {0};
    map_each (slot, &recorder->processes) {
        const struct process *process = slot->value;
        if (process->pidfd < 0 && kill((pid_t)process->pid, 0) != 0 && errno == ESRCH)
            *vec_push(&gone) = process->pid;
    }
    vec_each (pid, &gone)
        finish_process(recorder, *pid);
    vec_free(&gone);
}

/* False once no descendant is left. */
static bool reap(struct recorder *recorder)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == recorder->program) {
            int64_t now = timebase_now(&recorder->recording.timebase);
            recorder->program = 0;
            recorder->wait_status = status;
            recorder->deadline = now + recorder->options->linger;
            note_exit(recorder->recording.model, status);
        }
    }
    return pid == 0;
}

static void stop_recording(struct recorder *recorder, int failure)
{
    recorder->failure_reported = true;
    map_each (slot, &recorder->processes)
        process_end_capture(slot->value);
    char *message =
        xformat("cannot write %s: %s; the recording has stopped, and the program runs on",
                recorder->destination.path, strerror(failure));
    recorder->options->warn(message);
    free(message);
}

static uint64_t drain_all(struct recorder *recorder, int64_t now)
{
    struct model *model = recorder->recording.model;
    uint64_t bytes = drain_processes(recorder);
    if (now >= recorder->next_checkpoint) {
        if (recorder->checkpoints++ % CHECKPOINTS_PER_SNAPSHOT == 0)
            timebase_snapshot(&recorder->recording.timebase, model);
        model_checkpoint(model, now);
        recorder->next_checkpoint = now + CHECKPOINT_MS * NS_PER_MS;
    }
    if (store_failure(model->store) && !recorder->failure_reported)
        stop_recording(recorder, store_failure(model->store));
    return bytes;
}

static void await_events(struct recorder *recorder, int nap_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(recorder->epoll, events, COUNT_OF(events), nap_ms);
    for (int i = 0; i < count; i++)
        if (events[i].data.u64)
            finish_process(recorder, (int64_t)events[i].data.u64);
}

/* True if it ended because nothing was left running. */
static bool record_until_done(struct recorder *recorder)
{
    for (int nap_ms = 1;;) {
        await_events(recorder, nap_ms);
        bool asked_to_end = signals_pass_on(&recorder->signals, recorder->program);
        if (asked_to_end && !recorder->program)
            recorder->deadline = 0;
        bool has_descendants = reap(recorder);
        int64_t horizon = timebase_now(&recorder->recording.timebase);
        bool all_read = read_letters(recorder);
        poll_for_exits(recorder);

        int64_t now = timebase_now(&recorder->recording.timebase);
        if (all_read && !has_descendants && !recorder->processes.count)
            return true;
        if (!recorder->program && now >= recorder->deadline && (all_read || has_descendants))
            return false;
        uint64_t bytes = drain_all(recorder, now);
        if (all_read)
            recording_advance(&recorder->recording, horizon);
        nap_ms = bytes >= BUSY_BYTES ? 0
                 : bytes >= BRISK_BYTES
                     ? 1
                     : MIN(2 * nap_ms + 1, recording_longest_nap_ms(&recorder->recording));
    }
}

static void record(struct recorder *recorder)
{
    struct model *model = recorder->recording.model;
    recorder->epoll = epoll_create1(EPOLL_CLOEXEC);
    watch(recorder, recorder->mailbox.fd, 0);
    watch(recorder, recorder->signals.fd, 0);
    recorder->program = recorder->launch.pid;

    bool all_ended = record_until_done(recorder);
    await_events(recorder, 0);
    map_each (slot, &recorder->processes)
        process_finish(slot->value, timebase_now(&recorder->recording.timebase), true);
    map_free(&recorder->processes, NULL);
    close(recorder->epoll);

    int64_t end = timebase_now(&recorder->recording.timebase);
    if (!all_ended)
        note_lingering(model, end);
    recording_end(&recorder->recording, end);
}

/* A program runs without samples rather than not at all, unless the whole machine was asked for. */
static bool watch_from_outside(struct recorder *recorder, struct model *model, struct error *error)
{
    const struct sampling_options *sampling = &recorder->options->sampling;
    struct error cause;
    if (sampling->scope == SAMPLE_NOTHING)
        return true;
    if (recorder->access.failure) {
        perf_access_explain(recorder->access.failure, false, &cause);
        note_timer_sampling(model, sampling->period, cause.message);
        return true;
    }
    recorder->recording.perf =
        perf_open(sampling, recorder->access, recorder->launch.pid, false, &cause);
    if (!recorder->recording.perf && sampling->scope == SAMPLE_SYSTEM)
        return fail(error, "cannot sample the whole system: %s", cause.message);
    if (!recorder->recording.perf)
        model_diagnose(model, DIAGNOSTIC(WARNING, "cpu", "no_sampling", .count = 1),
                       "there are no samples: %s", cause.message);
    return true;
}

/* Creates the report, and lets the held program run. */
static bool start(struct recorder *recorder, struct error *error)
{
    const struct record_options *options = recorder->options;
    int fd = destination_create(&recorder->destination, options->output, recorder->launch.pid,
                                options->overwrite, error);
    if (fd < 0) {
        launch_cancel(&recorder->launch);
        return false;
    }
    struct model *model = model_create(fd);
    note_run(model, options, &recorder->recording.timebase, recorder->launch.pid);
    note_unhookable(model, recorder->launch.path, executable_barrier(recorder->launch.path));
    model_checkpoint(model, 0);

    if (store_failure(model->store)) {
        error_set(error, "cannot write %s: %s", recorder->destination.path,
                  strerror(store_failure(model->store)));
        launch_cancel(&recorder->launch);
    } else if (!watch_from_outside(recorder, model, error)) {
        launch_cancel(&recorder->launch);
    } else if (launch_release(&recorder->launch, error)) {
        struct error misplaced;
        if (!destination_commit(&recorder->destination, &misplaced))
            options->warn(misplaced.message);
        recording_begin(&recorder->recording, model);
        return true;
    }
    model_free(model);
    destination_abandon(&recorder->destination);
    return false;
}

static bool fork_program(struct recorder *recorder, const char *probe, struct error *error)
{
    const struct record_options *options = recorder->options;
    struct probe_settings settings = probe_settings_for(
        options, &recorder->recording.timebase, recorder->access.failure, recorder->mailbox.path);
    struct wire_environment variables = wire_environment(settings.text, probe, settings.options);
    /* Orphans then stay our descendants, so that we know when all have ended. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool forked =
        launch_fork(&recorder->launch, options->program, &variables, &recorder->signals, error);
    free(settings.text);
    recording_raise_file_limit(); /* now, so that the program keeps its own */
    return forked;
}

static bool try_perf(struct recorder *recorder, struct error *error)
{
    enum sampling_scope scope = recorder->options->sampling.scope;
    struct error cause;
    if (scope != SAMPLE_NOTHING)
        recorder->access = perf_access_try(scope == SAMPLE_SYSTEM);
    if (!recorder->access.failure || scope != SAMPLE_SYSTEM)
        return true;
    perf_access_explain(recorder->access.failure, true, &cause);
    return fail(error, "cannot sample the whole system: %s", cause.message);
}

bool record_program(const struct record_options *options, struct record_result *result,
                    struct error *error)
{
    struct recorder *recorder = NEW(struct recorder);
    recorder->options = recorder->recording.options = options;
    char *probe = NULL;
    bool started = false;
    if (launch_find_program(&recorder->launch, options->program[0], error) &&
        try_perf(recorder, error) && (probe = launch_find_probe(options->sources, error)) &&
        mailbox_open(&recorder->mailbox, error)) {
        recorder->recording.probe = probe;
        const char *probe_name = mailbox_name_probe(&recorder->mailbox, probe);
        signals_take_over(&recorder->signals, &recorder->mailbox);
        timebase_start(&recorder->recording.timebase);
        started = fork_program(recorder, probe_name, error) && start(recorder, error);
        if (started)
            record(recorder);
        mailbox_close(&recorder->mailbox);
        signals_close(&recorder->signals);
    }
    if (started) {
        *result = (struct record_result){
            .path = recorder->destination.path,
            .wait_status = recorder->wait_status,
            .write_failure = model_finish(recorder->recording.model, recorder->destination.path),
        };
    }
    recording_free(&recorder->recording);
    free(probe);
    free(recorder);
    return started;
}
