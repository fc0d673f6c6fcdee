/* Records a process that is running already: from outside, and through the probe if it loads it. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_calls.h"
#include "base/text.h"
#include "record/cpu/perf.h"
#include "record/handshake.h"
#include "record/launch.h"
#include "record/run_notes.h"

static void note_command(struct model *model, pid_t pid)
{
    char path[48], *word = NULL;
    size_t capacity = 0;
    struct buffer command = {0};
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    while (file && getdelim(&word, &capacity, '\0', file) > 0) {
        buffer_add_text(&command, command.count ? " " : "");
        text_add_shell_word(&command, word);
    }
    if (file)
        fclose(file);
    model_set_meta(model, "command", "%s", buffer_text(&command));
    free(word);
    vec_free(&command);
}

static bool has_ended(pid_t pid, int pidfd)
{
    return pidfd >= 0 ? poll(&(struct pollfd){pidfd, POLLIN}, 1, 0) > 0
                      : kill(pid, 0) != 0 && errno == ESRCH;
}

/* Until a signal comes, the time is up, or the process ends. */
static void record(struct intake *intake)
{
    struct recording *recording = &intake->recording;
    const struct record_options *options = recording->options;
    int pidfd = (int)syscall(SYS_pidfd_open, options->pid, 0);
    intake_begin(intake);
    intake_wake_on(intake, pidfd);
    if (options->capture.duration)
        intake->end = options->capture.duration;
    for (bool is_over = false;; intake_drain(intake)) {
        int64_t left = options->capture.duration - timebase_now(&recording->timebase);
        if (options->capture.duration)
            intake->nap_ms = (int)MIN(intake->nap_ms, MAX(left, 0) / NS_PER_MS + 1);
        intake_wait(intake);
        is_over |= signals_pass_on(&intake->signals, 0) || has_ended(options->pid, pidfd) ||
                   store_failure(recording->model->store) ||
                   timebase_now(&recording->timebase) >= intake->end;
        if (intake_greet(intake) && is_over)
            break;
    }
    recording_end(recording, intake_end(intake));
    if (pidfd >= 0)
        close(pidfd);
}

static bool check_process(pid_t pid, struct error *error)
{
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return fail(error, "cannot attach to %d: there is no such process", pid);
    if (syscall(SYS_tgkill, pid, pid, 0) != 0 && errno == ESRCH)
        return fail(error, "cannot attach to %d: that is a thread; give its process's id", pid);
    return true;
}

/* True also if none is wanted. */
static bool open_perf(struct recording *recording, struct error *cause)
{
    const struct record_options *options = recording->options;
    bool is_system_wide = options->sampling.scope == SAMPLE_SYSTEM;
    if (options->sampling.scope == SAMPLE_NOTHING)
        return true;
    struct perf_access access = perf_access_try(is_system_wide);
    if (access.failure)
        perf_access_explain(access.failure, is_system_wide, cause);
    else
        recording->perf = perf_open(&options->sampling, access, options->pid, true, cause);
    return recording->perf;
}

static struct image *image_of_process(struct recording *recording)
{
    pid_t pid = recording->options->pid;
    struct image *image = map_get(&recording->images.live, (uint64_t)pid);
    char path[48], name[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    file_first_line(path, name, sizeof name);
    return image ? image : image_begin(recording, pid, name, 0);
}

/* Without perf it goes on, unless nothing else would be recorded. */
static bool watch_from_outside(struct intake *intake, struct model *model, struct error *error)
{
    struct recording *recording = &intake->recording;
    const struct record_options *options = recording->options;
    struct error cause;
    bool lacks_perf = !open_perf(recording, &cause);
    recording_begin(recording, model, &intake->mailbox);
    bool is_python = !options->offers_probe && python_watch(image_of_process(recording));
    if (recording->perf)
        return true;
    if (lacks_perf)
        model_diagnose(model, DIAGNOSTIC(NOTE, "cpu", "perf_denied", .count = 1),
                       "there are no native samples and no scheduling, because %s", cause.message);
    if (options->sampling.scope != SAMPLE_SYSTEM &&
        (options->offers_probe || options->host_memory_period || options->metrics || is_python))
        return true;
    recording_end(recording, 0);
    return fail(error, "cannot attach to %d: %s", options->pid,
                lacks_perf
                    ? cause.message
                    : "with --sample none, and no Python to read, there is nothing to record");
}

static bool start(struct intake *intake, struct error *error)
{
    struct recording *recording = &intake->recording;
    const struct record_options *options = recording->options;
    int fd = destination_create(&intake->destination, options->output, options->pid,
                                options->overwrite, error);
    if (fd < 0)
        return false;
    struct model *model = model_create(fd);
    note_run(model, options, &recording->timebase, options->pid);
    note_command(model, options->pid);
    if (options->offers_probe)
        note_late_start(model, options);
    if (!watch_from_outside(intake, model, error)) {
        model_free(model);
        destination_abandon(&intake->destination);
        return false;
    }
    model_checkpoint(model, 0);
    struct error misplaced;
    if (!destination_commit(&intake->destination, &misplaced))
        options->warn(misplaced.message);
    if (options->offers_probe)
        handshake_answer(intake);
    else
        options->on_attached();
    return true;
}

bool record_running_process(const struct record_options *options, struct record_result *result,
                            struct error *error)
{
    struct intake *intake = NEW(struct intake);
    struct recording *recording = &intake->recording;
    recording->options = options;
    intake->mailbox.fd = -1;
    recording_raise_file_limit();
    char *probe = NULL;
    bool started = false;
    /* Always the plain probe: the process keeps it, and hooks of libraries would come too late. */
    if (check_process(options->pid, error) &&
        (!options->offers_probe ||
         (handshake_await(error) && (probe = launch_find_probe(0, error)) &&
          intake_open_mailbox(intake, error)))) {
        recording->probe = probe;
        signals_take_over(&intake->signals, &intake->mailbox);
        timebase_start(&recording->timebase);
        started = start(intake, error);
        if (started)
            record(intake);
        mailbox_close(&intake->mailbox);
        signals_close(&intake->signals);
    }
    if (started) {
        char *path = intake->destination.path;
        *result = (struct record_result){path, 0, model_finish(recording->model, path)};
    }
    recording_free(recording);
    free(probe);
    free(intake);
    return started;
}
