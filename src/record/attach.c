/* Records a process that is running already, with the sources that need nothing inside it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "record/cpu/perf.h"
#include "record/destination.h"
#include "record/run_notes.h"

#define CHECKPOINT_EVERY (500 * NS_PER_MS)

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

static int catch_stop_signals(void)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGXFSZ, SIG_IGN);
    return signalfd(-1, &stops, SFD_CLOEXEC);
}

/* Until a signal comes, the time is up, or the process ends. */
static int64_t watch(struct recording *recording, int signals)
{
    const struct record_options *options = recording->options;
    struct pollfd ends[] = {{signals, POLLIN},
                            {(int)syscall(SYS_pidfd_open, options->pid, 0), POLLIN}};
    int64_t now = 0;
    for (int64_t checkpoint = 0; !store_failure(recording->model->store);) {
        int64_t left_ms = options->duration ? (options->duration - now) / NS_PER_MS + 1 : INT32_MAX;
        bool is_over = poll(ends, COUNT_OF(ends),
                            (int)MIN(recording_longest_nap_ms(recording), left_ms)) > 0 ||
                       (kill(options->pid, 0) != 0 && errno == ESRCH);
        now = timebase_now(&recording->timebase);
        if (is_over || (options->duration && now >= options->duration))
            break;
        recording_advance(recording, now);
        if (now >= checkpoint) {
            model_checkpoint(recording->model, now);
            checkpoint = now + CHECKPOINT_EVERY;
        }
    }
    if (ends[1].fd >= 0)
        close(ends[1].fd);
    return now;
}

static bool open_perf(struct recording *recording, struct error *error)
{
    const struct record_options *options = recording->options;
    bool is_system_wide = options->sampling.scope == SAMPLE_SYSTEM;
    struct error cause;
    if (kill(options->pid, 0) != 0 && errno == ESRCH)
        return fail(error, "cannot attach to %d: there is no such process", options->pid);
    if (syscall(SYS_tgkill, options->pid, options->pid, 0) != 0 && errno == ESRCH)
        return fail(error, "cannot attach to %d: that is a thread; give its process's id",
                    options->pid);
    if (options->sampling.scope == SAMPLE_NOTHING)
        return true;
    struct perf_access access = perf_access_try(is_system_wide);
    if (access.failure)
        perf_access_explain(access.failure, is_system_wide, &cause);
    else
        recording->perf = perf_open(&options->sampling, access, options->pid, true, &cause);
    return recording->perf || fail(error, "cannot attach to %d: %s", options->pid, cause.message);
}

bool record_running_process(const struct record_options *options, struct record_result *result,
                            struct error *error)
{
    struct recording *recording = NEW(struct recording);
    struct destination destination;
    recording->options = options;
    recording_raise_file_limit();
    int signals = catch_stop_signals(), fd = -1;
    timebase_start(&recording->timebase);
    if (open_perf(recording, error))
        fd = destination_create(&destination, options->output, options->pid, options->overwrite,
                                error);
    if (fd >= 0) {
        struct model *model = model_create(fd);
        struct error misplaced;
        note_run(model, options, &recording->timebase, options->pid);
        note_command(model, options->pid);
        recording_begin(recording, model);
        if (!recording->perf)
            image_begin(recording, options->pid, "", 0);
        model_checkpoint(model, 0);
        if (!destination_commit(&destination, &misplaced))
            options->warn(misplaced.message);
        options->on_attached();
        recording_end(recording, watch(recording, signals));
        *result =
            (struct record_result){destination.path, 0, model_finish(model, destination.path)};
    }
    close(signals);
    recording_free(recording);
    free(recording);
    return fd >= 0;
}
