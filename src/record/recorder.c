#include "record/recorder.h"

#include <sys/prctl.h>

#include "record/capture/control.h"
#include "record/cpu/perf.h"
#include "record/launch.h"
#include "record/metrics/passes.h"
#include "record/probe_settings.h"
#include "record/run_notes.h"

struct recorder {
    struct intake intake;
    struct capture capture;
    const struct record_options *options;
    struct launch launch;
    struct perf_access access;
    pid_t program; /* 0 once it has ended */
    int wait_status;
    int64_t deadline; /* for lingering children */
};

/* False once no descendant is left. */
static bool reap(struct recorder *recorder)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == recorder->program) {
            int64_t now = timebase_now(&recorder->intake.recording.timebase);
            recorder->program = recorder->capture.program = 0;
            recorder->capture.program_ended_at = now;
            recorder->wait_status = recorder->capture.wait_status = status;
            recorder->deadline = now + recorder->options->linger;
            note_exit(recorder->intake.recording.model, status);
        }
    }
    return pid == 0;
}

/* True if it ended because nothing was left running. */
static bool record_until_done(struct recorder *recorder)
{
    struct intake *intake = &recorder->intake;
    for (;; intake_drain(intake), capture_advance(&recorder->capture)) {
        intake_wait(intake);
        bool asked_to_end = signals_pass_on(&intake->signals, recorder->program);
        if (asked_to_end && !recorder->program)
            recorder->deadline = 0;
        bool has_descendants = reap(recorder);
        bool all_read = intake_greet(intake);

        int64_t now = timebase_now(&intake->recording.timebase);
        if (all_read && !has_descendants && !intake->processes.count)
            return true;
        if (!recorder->program && now >= recorder->deadline && (all_read || has_descendants) &&
            !capture_is_writing(&recorder->capture))
            return false;
    }
}

static void record(struct recorder *recorder)
{
    struct intake *intake = &recorder->intake;
    recorder->program = recorder->launch.pid;
    intake_begin(intake);
    capture_begin(&recorder->capture, executable_barrier(recorder->launch.path) == BARRIER_NONE);
    bool all_ended = record_until_done(recorder);
    int64_t end = intake_end(intake);
    if (!all_ended)
        note_lingering(intake->recording.model, end);
    recording_take_last(&intake->recording, end);
    capture_finish(&recorder->capture, end);
    recording_complete(&intake->recording, end);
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
    recorder->intake.recording.perf =
        perf_open(sampling, recorder->access, recorder->launch.pid, false, &cause);
    if (!recorder->intake.recording.perf && sampling->scope == SAMPLE_SYSTEM)
        return fail(error, "cannot sample the whole system: %s", cause.message);
    if (!recorder->intake.recording.perf)
        model_diagnose(model, DIAGNOSTIC(WARNING, "cpu", "no_sampling", .count = 1),
                       "there are no samples: %s", cause.message);
    return true;
}

/* Creates the report, and lets the held program run. */
static bool start(struct recorder *recorder, struct error *error)
{
    const struct record_options *options = recorder->options;
    int fd = capture_prepare(&recorder->capture, &recorder->intake, recorder->launch.pid, error);
    if (fd < 0) {
        launch_cancel(&recorder->launch);
        return false;
    }
    struct model *model = model_create(fd);
    note_run(model, options, &recorder->intake.recording.timebase, recorder->launch.pid);
    note_unhookable(model, recorder->launch.path, executable_barrier(recorder->launch.path));
    model_checkpoint(model, 0);
    recorder->intake.recording.network = network_open(&options->network); /* before any traffic */

    if (store_failure(model->store)) {
        error_set(error, "cannot write %s: %s", recorder->intake.destination.path,
                  strerror(store_failure(model->store)));
        launch_cancel(&recorder->launch);
    } else if (!watch_from_outside(recorder, model, error)) {
        launch_cancel(&recorder->launch);
    } else if (launch_release(&recorder->launch, error)) {
        struct error misplaced;
        if (!destination_commit(&recorder->intake.destination, &misplaced))
            options->warn(misplaced.message);
        recording_begin(&recorder->intake.recording, model, &recorder->intake.mailbox);
        return true;
    }
    model_free(model);
    capture_abandon(&recorder->capture);
    return false;
}

static bool fork_program(struct recorder *recorder, const char *probe, struct error *error)
{
    const struct record_options *options = recorder->options;
    struct probe_settings settings =
        probe_settings_for(options, &recorder->intake.recording.timebase, recorder->access.failure,
                           recorder->intake.mailbox.path);
    struct wire_environment variables = wire_environment(settings.text, probe, settings.options);
    recorder->launch.console = recorder->intake.recording.console =
        console_open(options, &recorder->intake.recording.timebase);
    /* Orphans then stay our descendants, so that we know when all have ended. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    recorder->launch.folder = options->folder;
    bool forked = launch_fork(&recorder->launch, options->program, &variables,
                              &recorder->intake.signals, error);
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
    recorder->options = recorder->intake.recording.options = options;
    char *probe = NULL;
    bool started = false;
    if (launch_find_program(&recorder->launch, options->program[0], error) &&
        try_perf(recorder, error) && (probe = launch_find_probe(options->sources, error)) &&
        intake_open_mailbox(&recorder->intake, error)) {
        recorder->intake.recording.probe = probe;
        const char *probe_name = mailbox_name_probe(&recorder->intake.mailbox, probe);
        signals_take_over(&recorder->intake.signals, &recorder->intake.mailbox);
        timebase_start(&recorder->intake.recording.timebase);
        started = fork_program(recorder, probe_name, error) && start(recorder, error);
        if (started)
            record(recorder);
        mailbox_close(&recorder->intake.mailbox);
        bool is_one_report = !capture_has_spool(&recorder->capture);
        capture_free(&recorder->capture);
        if (started && !is_one_report) {
            model_free(recorder->intake.recording.model);
            recorder->intake.recording.model = NULL;
            replace_string(&recorder->intake.destination.path, NULL);
        } else if (started)
            passes_run_the_rest(options->metrics, options, &recorder->intake.signals,
                                recorder->wait_status);
        signals_close(&recorder->intake.signals);
    }
    if (started) {
        *result = (struct record_result){
            .path = recorder->intake.destination.path,
            .wait_status = recorder->wait_status,
        };
        if (result->path)
            result->write_failure = model_finish(recorder->intake.recording.model, result->path);
    }
    recording_free(&recorder->intake.recording);
    free(probe);
    free(recorder);
    return started;
}
