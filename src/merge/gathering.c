#include "merge/gathering.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/window.h"
#include "base/file.h"
#include "import/import.h"
#include "merge/merge.h"

enum { FEW_FILES = 8 };

static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool gathering_open_report(struct gathering *gathering, size_t index, struct error *error)
{
    if (gathering->by_path[index])
        return true;
    struct store *store = import_open(gathering->paths.items[index], error);
    if (store)
        store->may_rest = gathering->paths.count > FEW_FILES;
    return (gathering->by_path[index] = store);
}

/* `failures` has room for each file's. */
static struct job *open_share(struct gathering *gathering, char **failures)
{
    size_t count = gathering->paths.count;
    struct job_file *files = xcalloc(count, sizeof *files);
    for (size_t i = 0; i < count; i++) {
        struct error error;
        if (team_holder(gathering->team, i, count) == team_index(gathering->team) &&
            !gathering_open_report(gathering, i, &error))
            failures[i] = xstrdup(error.message);
        files[i] = (struct job_file){gathering->paths.items[i], failures[i], gathering->by_path[i]};
    }
    struct job *job = job_create(files, count, gathering->team);
    free(files);
    return job;
}

static bool has_different_ranks(const struct job *job)
{
    int64_t first = NO_RANK;
    vec_each (report, &job->reports) {
        if (report->rank_count && first != NO_RANK && report->lowest_rank != first)
            return true;
        first = report->rank_count ? report->lowest_rank : first;
    }
    return false;
}

static bool open_several(struct gathering *gathering, enum gathering_mode mode, struct error *error)
{
    char **failures = xcalloc(gathering->paths.count, sizeof *failures);
    allow_many_files();
    struct job *job = open_share(gathering, failures);
    bool is_job = mode == GATHER_AS_JOB || has_different_ranks(job);
    bool is_open = true;
    for (size_t i = 0; i < job->reports.count; i++) {
        const struct job_report *report = &job->reports.items[i];
        if (*report->failure && is_open && (!is_job || !job->ranks.count))
            is_open = fail(error, "%s", report->failure);
        if (report->store && (report->is_used || !is_job))
            *vec_push(&gathering->held) = report->store;
        free(failures[i]);
    }
    free(failures);
    if (is_job && is_open)
        gathering->job = job;
    else
        job_free(job);
    return is_open;
}

/* `profile -o run` adds the extension, which is then easy to forget. */
static bool refuse_missing(const char *path, struct error *error)
{
    const char *cause = strerror(errno);
    char *report = xformat("%s.tutti", path);
    if (access(report, F_OK) == 0)
        error_set(error, "cannot read %s: %s; did you mean %s?", path, cause, report);
    else
        error_set(error, "cannot read %s: %s", path, cause);
    free(report);
    return false;
}

bool gathering_open(struct gathering *gathering, char *const *operands, size_t count,
                    enum gathering_mode mode, struct team *team, struct error *error)
{
    *gathering = (struct gathering){.team = team};
    for (size_t i = 0; i < count; i++) {
        if (strcmp(operands[i], "-") != 0 && access(operands[i], F_OK) != 0)
            return refuse_missing(operands[i], error);
        if (!paths_add(&gathering->paths, operands[i], error))
            return false;
        mode = path_is_folder(operands[i]) ? GATHER_AS_JOB : mode;
    }
    gathering->by_path = xcalloc(gathering->paths.count, sizeof(struct store *));
    if (gathering->paths.count > 1 || team) {
        if (!open_several(gathering, mode, error))
            return false;
    } else if (gathering_open_report(gathering, 0, error)) {
        *vec_push(&gathering->held) = gathering->by_path[0];
    } else {
        return false;
    }
    return team || gathering_complete(gathering, error);
}

bool gathering_complete(struct gathering *gathering, struct error *error)
{
    gathering->all.count = 0;
    for (size_t i = 0; i < gathering->paths.count; i++) {
        if (gathering->job && !gathering->job->reports.items[i].is_used)
            continue;
        if (!gathering_open_report(gathering, i, error))
            return false;
        *vec_push(&gathering->all) = gathering->by_path[i];
    }
    return true;
}

struct store *gathering_timeline(struct gathering *gathering, struct error *error)
{
    if (!gathering->job || gathering->merged)
        return gathering->merged ? gathering->merged : gathering->all.items[0];
    int scratch = file_create_scratch(UINT64_MAX);
    struct error cause;
    if (scratch < 0)
        error_set(&cause, "%s", strerror(errno));
    else if (job_merge(gathering->job, scratch, NULL, &cause))
        gathering->merged = report_open_fd(scratch, &cause);
    if (scratch >= 0)
        close(scratch);
    if (!gathering->merged)
        error_set(error, "cannot merge into a scratch file in %s, which TMPDIR chooses: %s",
                  file_temporary_folder(), cause.message);
    return gathering->merged;
}

void gathering_shift(struct gathering *gathering, bool to_jobs_time)
{
    for (size_t i = 0; i < gathering->paths.count; i++) {
        int64_t offset = gathering->job->reports.items[i].clock.offset;
        if (gathering->by_path[i] && offset)
            store_move_origin(gathering->by_path[i], to_jobs_time ? -offset : offset);
    }
}

bool gathering_find_range(struct gathering *gathering, const char *range, struct filter *window,
                          struct error *error)
{
    struct analysis_input input = {gathering->all.items, gathering->all.count, FILTER_ALL};
    if (!gathering->job)
        return window_of_range(&input, range, window, error);
    job_align(gathering->job);
    gathering_shift(gathering, true);
    bool is_found = window_of_range(&input, range, window, error);
    gathering_shift(gathering, false);
    return is_found;
}

int64_t gathering_event_count(const struct gathering *gathering)
{
    int64_t count = 0;
    vec_each (report, &gathering->job->reports)
        count = wrapping_add(count, report->is_used ? report->events : 0);
    return count;
}

void gathering_close(struct gathering *gathering)
{
    job_free(gathering->job);
    for (size_t i = 0; gathering->by_path && i < gathering->paths.count; i++)
        store_close(gathering->by_path[i]);
    store_close(gathering->merged);
    free(gathering->by_path);
    paths_free(&gathering->paths);
    vec_free(&gathering->held);
    vec_free(&gathering->all);
}

bool operands_look_like_job(char *const *operands, size_t count)
{
    int64_t first = NO_RANK;
    for (size_t i = 0; count > 1 && i < count; i++) {
        int64_t rank = import_peek_rank(operands[i]);
        if (rank != NO_VALUE && first != NO_RANK && rank != first)
            return true;
        first = rank == NO_VALUE ? first : rank;
    }
    return false;
}
