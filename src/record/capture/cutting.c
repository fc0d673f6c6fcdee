#include "record/capture/cutting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "model/excerpt.h"
#include "record/metrics/metrics.h"
#include "record/process.h"
#include "store/spool.h"

#define NOTABLE_LATENESS (20 * NS_PER_MS)

/* Ends all that is open, without a word to the program or to the recorder's other threads. */
static void close_recording(struct capture *capture, struct excerpt *excerpt)
{
    struct recording *recording = &capture->intake->recording;
    int64_t now = MAX(capture_now(capture), excerpt->end + 1);
    spool_freeze(recording->model->store);
    recording->python.sampler = NULL;
    recording->perf = NULL;
    vec_each (image, &recording->images.all)
        if ((*image)->track && (*image)->began_at < excerpt->end &&
            (!(*image)->has_ended || (*image)->ended_at > excerpt->start))
            *vec_push(&excerpt->live_processes) = (*image)->track;
    map_each (slot, &capture->intake->processes)
        process_close(slot->value, now, true);
    recording_close(recording, now);
}

static void shift_meta(struct model *model, const char *key, int64_t shift)
{
    const char *value = catalog_meta(&model->store->catalog, key);
    if (value)
        model_set_meta(model, key, "%" PRId64, (int64_t)strtoll(value, NULL, 10) + shift);
}

static void note_lateness(struct model *model, const struct window *window)
{
    int64_t late = MIN(window->followed_at, window->end) - window->start;
    if (late >= NOTABLE_LATENESS)
        model_diagnose(model, DIAGNOSTIC(NOTE, "record", "capture_late", .count = 1, .dur = late),
                       "samples, and events of processes that did not begin the capture, are "
                       "missing at its start, because the recorder was busy or had no CPU");
}

/* Gives an errno, or 0. */
static int write_report(struct capture *capture, const struct window *window, int fd,
                        const char *path)
{
    struct recording *recording = &capture->intake->recording;
    struct excerpt excerpt = {window->start, window->end};
    struct model *model = model_create(fd);
    int spool_failure = store_failure(recording->model->store);
    close_recording(capture, &excerpt);
    excerpt_copy(&excerpt, recording->model, model);
    if (spool_failure || store_failure(recording->model->store))
        model_diagnose(model, DIAGNOSTIC(LOSS, "store", "write_failed", .count = 1),
                       "events are missing, because the spool could not be written or read: %s",
                       strerror(store_failure(recording->model->store)));
    note_lateness(model, window);
    shift_meta(model, "origin", window->start);
    shift_meta(model, "origin_monotonic_raw", window->start);
    model_set_meta(model, "capture_start", "%" PRId64, window->start);
    model_set_meta(model, "capture_reason", "%s", window->reason);
    model_set_meta(model, "duration", "%" PRId64, window->end - window->start);
    metrics_finish(recording->options->metrics, model, excerpt.tracks);
    free(excerpt.tracks);
    vec_free(&excerpt.live_processes);
    int failure = model_finish(model, path);
    return failure && spool_failure ? spool_failure : failure;
}

/* Where the file system has no links, there is a moment between looking and renaming. */
static int rename_if_free(const char *from, const char *to)
{
    if (link(from, to) == 0)
        return unlink(from);
    if (access(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

/* Another recording may have taken the name meanwhile; then this gets the next that is free. */
static int put_in_place(const struct capture *capture, const struct window *window,
                        const char *staged, char **path)
{
    if (window->output || capture->intake->recording.options->overwrite)
        return rename(staged, *path) ? errno : 0;
    for (unsigned number = capture->reports.last_number; rename_if_free(staged, *path) != 0;) {
        if (errno != EEXIST)
            return errno;
        free(*path);
        *path = destination_path(capture->reports.stem, ++number);
    }
    return 0;
}

static bool write_at(struct capture *capture, const struct window *window, char **path,
                     struct error *error)
{
    char *staged;
    int fd = file_create_beside(*path, &staged);
    int failure = fd < 0 ? errno : write_report(capture, window, fd, staged);
    if (!failure)
        failure = put_in_place(capture, window, staged, path);
    if (failure && fd >= 0)
        unlink(staged);
    free(staged);
    return !failure || fail(error, "cannot write %s: %s", *path, strerror(failure));
}

void cutting_write(struct capture *capture, const struct window *window, const char *wanted,
                   struct cutting_outcome *outcome)
{
    const struct capture_options *options = capture->options;
    char *path = xstrdup(wanted ? wanted : window->output);
    outcome->has_failed = !write_at(capture, window, &path, &outcome->error);
    if (!outcome->has_failed && !realpath(path, outcome->path))
        snprintf(outcome->path, sizeof outcome->path, "%s", path);
    if (!outcome->has_failed && options->on_report)
        options->on_report(options->context, path);
    free(path);
}
