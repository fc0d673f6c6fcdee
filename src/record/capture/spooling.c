#include "record/capture/spooling.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "model/excerpt.h"
#include "model/open_spans.h"
#include "model/report.h"
#include "record/capture/flight.h"
#include "record/capture/reports.h"
#include "store/passing_labels.h"
#include "store/spool.h"

#define TENDING_PERIOD (500 * NS_PER_MS)
/* The recorder may learn this late that a capture has begun. */
#define LATEST_NEWS NS_PER_S

static char *path_of_spool(const struct capture *capture)
{
    return xformat("%s.%d.spool", capture->reports.stem, (int)getpid());
}

/* The spool stands for the reports to come, so recordings that start together and find each other
 * there move on to the pattern's next number, if it has one. */
static int create_spool(struct capture *capture, struct error *error)
{
    for (int fd = -1;;) {
        char *path = reports_choose_stem(capture, error) ? path_of_spool(capture) : NULL;
        if (fd >= 0 && path && strcmp(path, capture->spool.path) == 0) {
            free(path);
            return fd;
        }
        if (fd >= 0) {
            close(fd);
            unlink(capture->spool.path);
        }
        fd = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
        if (path && fd < 0)
            error_set(error, "cannot write %s: %s", path, strerror(errno));
        replace_string(&capture->spool.path, fd < 0 ? NULL : path);
        free(path);
        if (fd < 0 || destination_count_spools(capture->reports.stem) <= 1)
            return fd;
    }
}

int spooling_create_file(struct capture *capture, struct error *error)
{
    struct destination *destination = &capture->intake->destination;
    const struct record_options *options = capture->intake->recording.options;
    if (!capture_is_selective(capture->options)) {
        int fd = destination_create(destination, options->output, capture->program,
                                    options->overwrite, error);
        capture->reports.stem = fd < 0 ? NULL : destination_stem(destination->path);
        return fd;
    }
    int fd = create_spool(capture, error);
    if (fd >= 0)
        *destination = (struct destination){xstrdup(capture->spool.path)};
    return fd;
}

void spooling_begin(struct capture *capture)
{
    if (capture_has_spool(capture))
        spool_begin(capture->intake->recording.model->store);
}

bool spooling_take_over(struct capture *capture, struct error *error)
{
    struct destination *destination = &capture->intake->destination;
    if (capture_has_spool(capture))
        return true;
    char *path = path_of_spool(capture);
    if (rename(destination->path, path) != 0) {
        error_set(error, "cannot move %s aside: %s", destination->path, strerror(errno));
        free(path);
        return false;
    }
    replace_string(&destination->path, capture->spool.path = path);
    spooling_begin(capture);
    return true;
}

static int64_t earliest_needed(const struct capture *capture, int64_t now)
{
    int64_t earliest = flight_window_start(capture, now) - LATEST_NEWS;
    if (capture->is_open)
        earliest = MIN(earliest, capture->current.start);
    vec_each (window, &capture->reports.due)
        earliest = MIN(earliest, window->start);
    return earliest;
}

static void move_to_new_file(struct capture *capture, int64_t forgotten_until, int64_t now)
{
    struct model *model = capture->intake->recording.model;
    char *name;
    int fd = file_create_beside(capture->spool.path, &name);
    int failure = fd < 0 ? errno : spool_move(model->store, fd, forgotten_until);
    if (!failure) {
        model_announce_anew(model);
        model_checkpoint(model, now);
    }
    if (fd >= 0 && (failure || rename(name, capture->spool.path) != 0))
        unlink(name);
    if (failure && !capture->spool.was_stuck)
        capture_warn(capture, "cannot write beside %s: %s; old events stay on the disk",
                     capture->spool.path, strerror(failure));
    capture->spool.was_stuck |= failure != 0;
    if (failure)
        model_diagnose(model, DIAGNOSTIC(WARNING, "record", "spool_grows", .count = 1),
                       "old events could not be cleared off the disk: %s", strerror(failure));
    free(name);
}

static void forget_rows(struct recording *recording, int64_t earliest)
{
    struct store_writer *store = recording->model->store;
    bool *is_gone = xcalloc(store->catalog.tracks.count, sizeof *is_gone);
    vec_each (image, &recording->images.all)
        if ((*image)->track)
            is_gone[(*image)->track] = (*image)->has_ended && (*image)->ended_at < earliest;
    vec_each (series, &store->series) {
        bool is_live = !is_gone[track_ancestor(&store->catalog, (*series)->head.track, "process")];
        if (!is_live || !excerpt_always_needs(&store->catalog, &(*series)->head))
            spool_forget(store, *series, earliest, is_live);
    }
    spool_forget_notes(store, earliest);
    free(is_gone);
}

void spooling_tend(struct capture *capture, int64_t now)
{
    struct recording *recording = &capture->intake->recording;
    struct store_writer *store = recording->model->store;
    if (!capture_has_spool(capture) || now < capture->spool.next_tending || store_failure(store))
        return;
    capture->spool.next_tending = now + TENDING_PERIOD;
    if (passing_labels_are_many(store)) {
        model_turn_labels(recording->model, capture_now(capture));
        labels_forget(&recording->labels);
    }
    int64_t earliest = earliest_needed(capture, now);
    model_reuse_numbers(recording->model);
    forget_rows(recording, earliest);
    if (spool_is_sparse(store, earliest))
        move_to_new_file(capture, earliest, now);
}

void spooling_finish(struct capture *capture)
{
    if (capture->spool.path && capture->reports.has_failed &&
        access(capture->spool.path, F_OK) == 0)
        capture_warn(capture, "what was recorded is left in %s, which every command can read",
                     capture->spool.path);
    else if (capture->spool.path)
        unlink(capture->spool.path);
    replace_string(&capture->spool.path, NULL);
}
