#include "analysis/job/verdict.h"

#include <inttypes.h>

#include "base/units.h"

const char *const clock_basis_names[CLOCK_BASIS_COUNT] = {
    "reference", "shared clock", "wall clock, confirmed", "fitted", "wall clock"};

static const char *clock_meta(const struct store *store, const char *prefix, int64_t rank)
{
    char *key = xformat("%s%" PRId64, prefix, rank);
    const char *value = catalog_meta(&store->catalog, key);
    free(key);
    return value;
}

struct job_clock rank_original_clock(const struct job *job, const struct job_rank *rank)
{
    const struct job_report *report = rank_report(job, rank);
    struct job_clock clock = report->clock;
    if (!report->is_merged || job->reports.count > 1 || !report->store)
        return clock;
    const char *offset = clock_meta(report->store, META_CLOCK_OFFSET, rank->number),
               *drift = clock_meta(report->store, META_CLOCK_DRIFT, rank->number);
    const char *error = clock_meta(report->store, META_CLOCK_ERROR, rank->number),
               *basis = clock_meta(report->store, META_CLOCK_BASIS, rank->number);
    if (!offset || !drift || !basis)
        return clock;
    clock = (struct job_clock){strtoll(offset, NULL, 10), strtod(drift, NULL) / 1e6,
                               error ? strtoll(error, NULL, 10) : NO_VALUE};
    const char *likely = clock_meta(report->store, META_CLOCK_LIKELY_ERROR, rank->number);
    clock.likely_error = likely ? strtoll(likely, NULL, 10) : NO_VALUE;
    while (clock.basis < CLOCK_WALL && strcmp(clock_basis_names[clock.basis], basis) != 0)
        clock.basis++;
    return clock;
}

static int64_t largest_clock_error(const struct job *job)
{
    int64_t largest = 0;
    vec_each (rank, &job->ranks) {
        int64_t error = rank_original_clock(job, rank).error;
        largest = error == NO_VALUE || largest == NO_VALUE ? NO_VALUE : MAX(largest, error);
    }
    return largest;
}

char *job_describe_clocks(const struct job *job)
{
    int64_t error = largest_clock_error(job), likely = 0;
    if (error == NO_VALUE)
        return xstrdup(
            "Nothing bounds the error of some ranks' clocks; tutti stats -r clock_sum says which.");
    if (!error)
        return xstrdup("All ranks read one clock, so their times have no error.");
    vec_each (rank, &job->ranks)
        likely = MAX(likely, rank_original_clock(job, rank).likely_error);
    bool is_less = likely < error / 2;
    return xformat("The clocks are aligned, with an error of at most %s%s%s.",
                   format_duration((double)error).text, is_less ? ", and likely under " : "",
                   is_less ? format_duration((double)likely).text : "");
}

static void add_notes(const struct job *job, struct job_verdict *verdict)
{
    const struct job_report *first = job->reports.items;
    vec_each (note, &job->notes)
        *vec_push(&verdict->notes) = xstrdup(note->message);
    if (job->reports.count != 1 || !first->is_merged || !first->store)
        return;
    vec_each (row, &first->store->catalog.diagnostics) {
        bool is_known = strcmp(row->source, "job") != 0;
        vec_each (note, &job->notes)
            is_known |= strcmp(note->name, row->name) == 0;
        if (!is_known)
            *vec_push(&verdict->notes) = xstrdup(row->message);
    }
}

struct job_verdict *job_judge(struct job *job)
{
    struct job_verdict *verdict = NEW(struct job_verdict);
    verdict->straggler = verdict->absentee = NO_RANK;
    job_account(job);
    verdict->clock_error = largest_clock_error(job);
    verdict->clocks = job_describe_clocks(job);
    vec_each (rank, &job->ranks)
        *vec_push(&verdict->ranks) = (struct rank_summary){rank->number, rank->times};
    job_find_hang(job, verdict);
    job_find_sharing(job, verdict);
    job_find_straggler(job, verdict);
    add_notes(job, verdict);
    return verdict;
}

void job_verdict_free(struct job_verdict *verdict)
{
    if (!verdict)
        return;
    vec_each (finding, &verdict->findings) {
        free(finding->title);
        free(finding->detail);
    }
    vec_each (note, &verdict->notes)
        free(*note);
    vec_free(&verdict->findings);
    vec_free(&verdict->ranks);
    vec_free(&verdict->notes);
    last_place_free(&verdict->last_place);
    free(verdict->summary);
    free(verdict->clocks);
    free(verdict);
}
