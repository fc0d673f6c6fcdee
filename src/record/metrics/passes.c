#include "record/metrics/passes.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "model/gpu_metrics.h"
#include "model/report.h"
#include "record/metrics/alignment.h"

#define PASS_DIAGNOSTIC(severity, name, ...) DIAGNOSTIC(severity, "gpu_metrics", name, __VA_ARGS__)

static _Noreturn void record_pass(struct record_options options, size_t pass, const char *path)
{
    struct record_result result;
    struct error error;
    options.output = path;
    options.overwrite = true;
    options.metrics = metrics_open(&options.metrics_request, pass, &error);
    if (options.metrics && record_program(&options, &result, &error))
        _exit(exit_status_of(result.wait_status));
    options.warn(error.message);
    _exit(EXIT_FAILURE);
}

/* In a process of its own, since a recorder takes over that of its own. Gives the exit status. */
static int run_pass(const struct record_options *options, size_t pass, const char *path,
                    struct signals *signals)
{
    int status = 0;
    pid_t recorder = fork();
    if (recorder == 0) {
        signals_restore(signals);
        record_pass(*options, pass, path);
    }
    while (recorder > 0 && waitpid(recorder, &status, WNOHANG) == 0) {
        poll(&(struct pollfd){signals->fd, POLLIN}, 1, 100);
        signals_pass_on(signals, recorder);
    }
    return recorder > 0 ? exit_status_of(status) : -1;
}

static struct track_ids devices_of(const struct catalog *catalog, uint32_t gpu_track)
{
    struct track_ids devices = {0};
    char key[64];
    vec_each (track, &catalog->tracks) {
        snprintf(key, sizeof key, METRICS_OF_DEVICE, track->id);
        const char *value = strcmp(track->kind, "device") == 0 ? catalog_meta(catalog, key) : NULL;
        if (value && strtoul(value, NULL, 10) == gpu_track)
            *vec_push(&devices) = track->id;
    }
    return devices;
}

static void copy_counter(struct model *model, struct metered_gpu *gpu, struct store *later,
                         const struct series *series, const struct alignment *alignment)
{
    const struct track *own = catalog_track(&later->catalog, series->track);
    uint32_t track = metered_gpu_add_counter(
        model, gpu, catalog_track(&later->catalog, own->parent)->name, own->name, own->unit);
    struct cursor cursor;
    cursor_open(&cursor, later, series, FILTER_ALL);
    for (const struct row *row; (row = cursor_next(&cursor));)
        model_counter(model, track, alignment_apply(alignment, row->ts), row->number);
    cursor_close(&cursor);
}

static void copy_gpu(struct model *model, struct metered_gpu *gpu, struct store *first,
                     struct store *later, uint32_t later_track)
{
    struct track_ids devices = devices_of(&later->catalog, later_track);
    struct alignment alignment = alignment_find((struct run_on_gpu){later, &devices},
                                                (struct run_on_gpu){first, &gpu->devices});
    if (alignment.unmatched)
        model_diagnose(
            model, PASS_DIAGNOSTIC(WARNING, "passes_differ", .count = (int64_t)alignment.unmatched),
            "kernels had no twin in another pass, whose metrics may be out of place there");
    series_each (series, store_all_series(later))
        if (series->shape == SHAPE_COUNTER &&
            track_ancestor(&later->catalog, series->track, GPU_METRICS_ROW) == later_track)
            copy_counter(model, gpu, later, series, &alignment);
    vec_free(&alignment.anchors);
    vec_free(&devices);
}

static void copy_pass(struct metrics *metrics, struct store *first, struct store *later)
{
    vec_each (track, &later->catalog.tracks)
        vec_each (gpu, &metrics->gpus)
            if (strcmp(track->kind, GPU_METRICS_ROW) == 0 && track->device == gpu->identity.number)
                copy_gpu(metrics->model, gpu, first, later, track->id);
    vec_each (diagnostic, &later->catalog.diagnostics)
        if (strcmp(diagnostic->source, "gpu_metrics") == 0)
            model_diagnose(metrics->model, *diagnostic, "%s", diagnostic->message);
    metered_gpus_note_devices(&metrics->gpus, metrics->model);
}

static bool add_pass(struct metrics *metrics, struct store *first, size_t pass,
                     const struct record_options *options, struct signals *signals,
                     int first_status, struct error *error)
{
    char *folder = xformat("%s/tutti-pass-XXXXXX", file_temporary_folder());
    if (!mkdtemp(folder)) {
        error_set(error, "cannot write in %s: %s", file_temporary_folder(), strerror(errno));
        free(folder);
        return false;
    }
    char *path = xformat("%s/pass.tutti", folder);
    options->on_pass(pass, metrics->pass_count);
    int status = run_pass(options, pass, path, signals);
    struct store *later = NULL;
    if (signals->was_asked_to_end)
        error_set(error, "it was interrupted");
    else if (status != first_status)
        error_set(error, "it ended with status %d, and the first with %d", status, first_status);
    else if ((later = report_open(path, error)))
        copy_pass(metrics, first, later);
    bool is_added = later;
    if (later)
        store_close(later);
    unlink(path);
    rmdir(folder);
    free(path);
    free(folder);
    return is_added;
}

void passes_run_the_rest(struct metrics *metrics, const struct record_options *options,
                         struct signals *signals, int first_wait_status)
{
    struct store *first = NULL;
    struct error cause;
    size_t pass = 1;
    if (!metrics || metrics->pass || metrics->pass_count < 2)
        return;
    if (WIFSIGNALED(first_wait_status) || signals->was_asked_to_end)
        error_set(&cause, "the first was ended by a signal");
    else if (store_open(metrics->model->store->file.fd, &first, &cause) == STORE_OPENED)
        while (pass < metrics->pass_count && add_pass(metrics, first, pass, options, signals,
                                                      exit_status_of(first_wait_status), &cause))
            pass++;
    model_set_meta(metrics->model, "gpu_metrics_passes", "%zu", pass);
    if (pass < metrics->pass_count)
        model_diagnose(
            metrics->model,
            PASS_DIAGNOSTIC(LOSS, "passes_missing", .count = (int64_t)(metrics->pass_count - pass)),
            "the metrics of pass %zu of %zu, and of any later, are missing: %s", pass + 1,
            metrics->pass_count, cause.message);
    if (first)
        store_close(first);
}
