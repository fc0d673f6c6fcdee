#include "merge/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/job/verdict.h"
#include "analysis/job/waits.h"
#include "base/file.h"
#include "base/progress.h"
#include "merge/copy.h"
#include "wire/ranks.h"

/* A message points from its send to its receive. Whoever else waited is pointed to from the arrival
 * that it waited for. */
static void link_rank(const struct job *job, const struct rank_ledger *ledger, void *context)
{
    struct report_copy *copies = context, *own = &copies[ledger->rank->report];
    for (size_t i = 0; i < ledger->exchanges.count; i++) {
        const struct exchange *exchange = &ledger->exchanges.items[i];
        const struct post *post = &ledger->causes.items[i].post;
        const struct route *route = exchange_route(job, ledger->rank, exchange);
        if (route->is_by_order && ledger->causes.items[i].meeting)
            map_put(&own->groups, (uint64_t)exchange->arrival_id,
                    (void *)ranks_combine((uint64_t)route->key.communicator,
                                          (uint64_t)exchange->sequence));
        if (post->rank == NO_RANK || &job->ranks.items[post->rank] == ledger->rank ||
            post->arrival > exchange->leave || (exchange->flags & EXCHANGE_PENDING) ||
            (route->key.role == ROLE_SENDER && post->arrival <= exchange->from))
            continue;
        model_link(own->model, route->key.role == ROLE_RECEIVER ? LINK_MESSAGE : LINK_WAKEUP,
                   copied_id(&copies[job->ranks.items[post->rank].report], (uint64_t)post->event),
                   post->arrival, copied_id(own, (uint64_t)exchange->wait_id), exchange->leave);
    }
}

static void set_clock_meta(struct model *model, const char *prefix, int64_t rank, char *value)
{
    char *key = xformat("%s%" PRId64, prefix, rank);
    model_set_meta(model, key, "%s", value);
    free(key);
    free(value);
}

static void describe_job(const struct job *job, struct model *model, size_t merged)
{
    bool was_merged = merged == 1 && rank_report(job, job->ranks.items)->is_merged;
    if (!was_merged)
        model_set_meta(model, META_MERGED, "%zu", merged);
    model_set_meta(model, "duration", "%" PRId64, model->store->catalog.end);
    vec_each (note, &job->notes)
        model_diagnose(model, (struct diagnostic){note->severity, "job", note->name, .count = 1},
                       "%s", note->message);
    for (size_t i = 0; merged > 1 && i < job->ranks.count; i++) {
        const struct job_rank *rank = &job->ranks.items[i];
        struct job_clock clock = rank_report(job, rank)->clock;
        set_clock_meta(model, META_CLOCK_OFFSET, rank->number, xformat("%" PRId64, clock.offset));
        set_clock_meta(model, META_CLOCK_DRIFT, rank->number, xformat("%.9g", clock.drift * 1e6));
        set_clock_meta(model, META_CLOCK_BASIS, rank->number,
                       xstrdup(clock_basis_names[clock.basis]));
        if (clock.likely_error != NO_VALUE)
            set_clock_meta(model, META_CLOCK_LIKELY_ERROR, rank->number,
                           xformat("%" PRId64, clock.likely_error));
        if (clock.error != NO_VALUE)
            set_clock_meta(model, META_CLOCK_ERROR, rank->number, xformat("%" PRId64, clock.error));
    }
}

static bool fill(struct job *job, struct model *model, struct report_copy *copies)
{
    VEC(struct report_copy *) in_order = {0};
    bool has_room = true;
    vec_each (rank, &job->ranks) {
        const struct job_report *report = rank_report(job, rank);
        if (copies[rank->report].report)
            continue;
        copies[rank->report] = (struct report_copy){report, model};
        *vec_push(&in_order) = &copies[rank->report];
        has_room = has_room && copy_tracks(&copies[rank->report],
                                           report->rank_count > 1 ? NO_RANK : rank->number);
    }
    if (has_room)
        job_visit(job, link_rank, copies);
    for (size_t i = 0; has_room && i < in_order.count; i++) {
        progress_update(i, in_order.count);
        copy_rows(in_order.items[i]);
        copy_notes(in_order.items[i], i == 0);
        map_free(&in_order.items[i]->groups, NULL);
    }
    describe_job(job, model, in_order.count);
    vec_free(&in_order);
    return has_room;
}

bool job_merge(struct job *job, int fd, const char *path, struct error *error)
{
    struct model *model = model_create(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    struct report_copy *copies = xcalloc(job->reports.count, sizeof *copies);
    progress_start("Merging");
    bool has_room = fill(job, model, copies);
    int failure = has_room ? model_finish(model, path) : 0;
    if (!has_room)
        model_free(model);
    progress_stop();
    free(copies);
    if (!has_room)
        return fail(error, "a report holds %u rows, and these have more", TRACK_LIMIT - 1);
    return !failure || fail(error, "%s", strerror(failure));
}

bool report_link_ranks(struct store *store, const char *path, struct error *error)
{
    struct job *job = job_create(&(struct job_file){path, .store = store}, 1, NULL);
    char *staged = NULL;
    job_match(job);
    /* What is missing here may be in another machine's report. */
    vec_each (note, &job->notes)
        free(note->message);
    job->notes.count = 0;
    int fd = job->routes.count ? file_create_beside(path, &staged) : -1;
    bool is_linked =
        !job->routes.count ||
        ((fd >= 0 || fail(error, "%s", strerror(errno))) && job_merge(job, fd, staged, error) &&
         (rename(staged, path) == 0 || fail(error, "%s", strerror(errno))));
    if (fd >= 0 && !is_linked)
        unlink(staged);
    if (fd >= 0)
        close(fd);
    free(staged);
    job_free(job);
    return is_linked;
}
