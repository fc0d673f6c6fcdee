/* Which reports make up the job. */
#include <inttypes.h>

#include "analysis/job/board.h"
#include "base/number_list.h"
#include "model/communication.h"
#include "wire/ranks.h"

enum { MOST_NAMED = 4, LONGEST_LIST = 200 };

void job_add_note(struct job *job, enum severity severity, const char *name, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    *vec_push(&job->notes) = (struct job_note){severity, name, xvformat(format, arguments)};
    va_end(arguments);
}

int64_t job_find_rank(const struct job *job, int64_t number)
{
    size_t at = FIRST_INDEX(job->ranks.count, i, job->ranks.items[i].number >= number);
    return at < job->ranks.count && job->ranks.items[at].number == number ? (int64_t)at : NO_RANK;
}

static bool is_ranked_process(const struct track *track)
{
    return track->id && track->rank >= 0 && track->rank < RANK_LIMIT &&
           strcmp(track->kind, "process") == 0;
}

bool store_has_several_ranks(const struct store *store)
{
    int64_t first = NO_RANK;
    vec_each (track, &store->catalog.tracks) {
        if (!is_ranked_process(track))
            continue;
        if (first != NO_RANK && track->rank != first)
            return true;
        first = track->rank;
    }
    return false;
}

static int64_t meta_number(const struct catalog *catalog, const char *key)
{
    const char *text = catalog_meta(catalog, key);
    return text ? strtoll(text, NULL, 10) : 0;
}

static const char *meta_of(const struct catalog *catalog, const char *prefix, int64_t number)
{
    char *key = xformat("%s%" PRId64, prefix, number);
    const char *value = catalog_meta(catalog, key);
    free(key);
    return value;
}

static void pack_rank(struct buffer *out, const struct catalog *catalog,
                      const struct track *process)
{
    struct buffer devices = {0};
    vec_each (track, &catalog->tracks) {
        bool is_own =
            track->id && track->rank == process->rank && strcmp(track->kind, "device") == 0;
        const char *uuid = is_own ? meta_of(catalog, META_DEVICE_IDENTITY, track->id) : NULL;
        if (uuid)
            buffer_format(&devices, "%s ", uuid);
    }
    buffer_add_signed(out, process->rank);
    buffer_add_string(out, process->host);
    buffer_add_string(out, meta_of(catalog, META_AFFINITY, process->rank));
    buffer_add_string(out, buffer_text(&devices));
    buffer_add_signed(out, meta_number(catalog, "cpu_count"));
    vec_free(&devices);
}

static void pack_report(struct buffer *out, const struct job_file *file)
{
    buffer_add_string(out, file->store ? NULL : file->failure);
    if (!file->store)
        return;
    const struct catalog *catalog = &file->store->catalog;
    int64_t events = 0;
    bool is_cut = false;
    series_each (series, store_all_series(file->store))
        events =
            wrapping_add(events, series->shape == SHAPE_ROLLUP ? 0 : series->root.summary.count);
    vec_each (row, &catalog->diagnostics)
        is_cut |= strcmp(row->name, "truncated") == 0 || strcmp(row->name, "disk_full") == 0 ||
                  strcmp(row->name, "write_failed") == 0;
    buffer_add_string(out, catalog_meta(catalog, META_JOB));
    buffer_add_string(out, catalog_meta(catalog, META_BOOT));
    buffer_add_string(out, catalog_meta(catalog, META_RECORDED_RANKS));
    const int64_t numbers[] = {meta_number(catalog, "origin"),
                               meta_number(catalog, "origin_monotonic_raw"),
                               catalog->end,
                               events,
                               meta_number(catalog, META_WORLD_SIZE),
                               is_cut,
                               meta_number(catalog, META_MERGED)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_add_signed(out, numbers[i]);
    struct map seen = {0};
    vec_each (track, &catalog->tracks)
        if (is_ranked_process(track) && !map_put(&seen, (uint64_t)track->rank, track))
            pack_rank(out, catalog, track);
    buffer_add_signed(out, NO_RANK);
    map_free(&seen, NULL);
}

static const char *take_text(struct job *job, struct view *bytes)
{
    const char *text = view_string(bytes);
    return interner_keep(&job->texts, text ? text : "");
}

static void unpack_report(struct job *job, struct job_report *report, struct view *bytes)
{
    report->job = report->boot = report->recorded_ranks = "";
    if (*(report->failure = take_text(job, bytes)))
        return;
    report->job = take_text(job, bytes);
    report->boot = take_text(job, bytes);
    report->recorded_ranks = take_text(job, bytes);
    report->origin = view_signed(bytes);
    report->raw_origin = view_signed(bytes);
    report->end = job_bounded(view_signed(bytes));
    report->events = view_signed(bytes);
    report->world_size = view_signed(bytes);
    report->is_cut = view_signed(bytes);
    report->is_merged = view_signed(bytes) > 1;
    report->is_used = true;
    for (int64_t number; (number = view_signed(bytes)) != NO_RANK && !bytes->bad;
         report->rank_count++) {
        struct job_rank *rank = vec_push(&job->ranks);
        *rank = (struct job_rank){number, (size_t)(report - job->reports.items)};
        report->lowest_rank = report->rank_count ? MIN(report->lowest_rank, number) : number;
        rank->host = take_text(job, bytes);
        rank->affinity = take_text(job, bytes);
        rank->devices = take_text(job, bytes);
        rank->cpu_count = view_signed(bytes);
    }
}

/* Texts are interned, so equal pointers mean equal text. */
static bool is_same_job(const struct job_report *a, const struct job_report *b)
{
    return (a->job == b->job || !*a->job || !*b->job) && !a->rank_count == !b->rank_count &&
           (a->world_size == b->world_size || !a->world_size || !b->world_size);
}

static void leave_out(struct job_report *report, struct buffer *names, size_t *count)
{
    report->is_used = false;
    if (++*count <= MOST_NAMED)
        buffer_format(names, "%s%s", *count > 1 ? ", " : "", report->path);
}

/* The one with the most reports, and of those the latest. */
static const struct job_report *choose_job(const struct job *job)
{
    const struct job_report *chosen = NULL, *tried = NULL;
    size_t most = 0;
    vec_each (report, &job->reports) {
        if (!report->is_used || (job->has_named_ranks && !report->rank_count) ||
            (tried && tried->job == report->job && tried->world_size == report->world_size))
            continue;
        size_t count = 0;
        vec_each (other, &job->reports)
            count += other->is_used && is_same_job(report, other);
        if (!chosen || count > most ||
            (count == most && !is_same_job(chosen, report) && report->origin > chosen->origin)) {
            chosen = report;
            most = count;
        }
        tried = report;
    }
    return chosen;
}

static void keep_one_job(struct job *job)
{
    bool has_parts = false;
    vec_each (report, &job->reports)
        has_parts |= report->is_used && !report->is_merged;
    /* A merged report often lies beside its own parts. */
    vec_each (report, &job->reports) {
        report->is_used &= !(has_parts && report->is_merged);
        job->has_named_ranks |= report->is_used && report->rank_count;
    }
    const struct job_report *chosen = choose_job(job);
    struct buffer names = {0};
    size_t count = 0;
    vec_each (report, &job->reports)
        if (report->is_used && chosen && !is_same_job(chosen, report))
            leave_out(report, &names, &count);
    if (count)
        job_add_note(
            job, SEVERITY_WARNING, "different_jobs",
            "these reports are from different jobs; that of %s is used, and %zu %s left out: %s%s",
            chosen->path, count, count == 1 ? "is" : "are", buffer_text(&names),
            count > MOST_NAMED ? ", ..." : "");
    vec_free(&names);
}

static void number_in_order(struct job *job)
{
    job->ranks.count = 0;
    vec_each (report, &job->reports)
        if (report->is_used) {
            report->forced_rank = (int64_t)job->ranks.count;
            *vec_push(&job->ranks) = (struct job_rank){
                report->forced_rank, (size_t)(report - job->reports.items), "", "", ""};
        }
    if (job->ranks.count > 1)
        job_add_note(job, SEVERITY_NOTE, "no_ranks",
                     "these reports name no ranks, so they are numbered in their order");
}

static int compare_ranks(const void *left, const void *right)
{
    const struct job_rank *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->report, b->report);
}

static void drop_unused_ranks(struct job *job)
{
    size_t kept = 0;
    vec_each (rank, &job->ranks)
        if (rank_report(job, rank)->is_used)
            job->ranks.items[kept++] = *rank;
    job->ranks.count = kept;
}

/* Of two reports of one rank, a whole one goes before one that is cut short. */
static void drop_duplicates(struct job *job)
{
    size_t count = 0;
    struct job_rank *holder = NULL;
    vec_each (rank, &job->ranks) {
        if (!rank_report(job, rank)->is_used)
            continue;
        if (!holder || holder->number != rank->number || !rank_report(job, holder)->is_used) {
            holder = rank;
            continue;
        }
        struct job_report *kept = rank_report(job, holder), *other = rank_report(job, rank);
        bool swaps = kept->is_cut && !other->is_cut;
        (swaps ? kept : other)->is_used = false;
        holder = swaps ? rank : holder;
        if (++count <= MOST_NAMED)
            job_add_note(job, SEVERITY_WARNING, "duplicate_rank",
                         "rank %" PRId64 " has a duplicate: %s is used, and %s is left out",
                         rank->number, (swaps ? other : kept)->path, (swaps ? kept : other)->path);
    }
    if (count > MOST_NAMED)
        job_add_note(job, SEVERITY_WARNING, "duplicate_rank", "%zu more duplicates are left out",
                     count - MOST_NAMED);
}

static void note_ranks(struct job *job, struct number_list *ranks, const char *name,
                       const char *one, const char *several)
{
    size_t count = ranks->count;
    char *list = number_list_finish(ranks);
    if (count)
        job_add_note(job, SEVERITY_WARNING, name, "rank%s %.*s%s %s", count == 1 ? "" : "s",
                     LONGEST_LIST, list, strlen(list) > LONGEST_LIST ? "..." : "",
                     count == 1 ? one : several);
    free(list);
}

static void note_gaps(struct job *job)
{
    struct number_list missing = {0}, cut = {0};
    const char *recorded = "";
    bool is_merged = false;
    vec_each (rank, &job->ranks) {
        const struct job_report *report = rank_report(job, rank);
        job->world_size = MAX(job->world_size, MIN(report->world_size, RANK_LIMIT));
        recorded = *report->recorded_ranks ? report->recorded_ranks : recorded;
        is_merged |= report->is_merged;
        if (report->is_cut && !report->is_merged)
            number_list_add(&cut, rank->number);
    }
    int64_t size = MAX(job->world_size, job->ranks.count ? vec_last(&job->ranks).number + 1 : 0);
    for (int64_t number = 0; number < size && !is_merged; number++)
        if (job_find_rank(job, number) == NO_RANK &&
            (!*recorded || ranks_list_has(recorded, number)))
            number_list_add(&missing, number);
    note_ranks(job, &missing, "missing_rank", "is missing; the rest are used",
               "are missing; the rest are used");
    note_ranks(job, &cut, "truncated_rank", "has a truncated report; what it holds is used",
               "have truncated reports; what they hold is used");
}

struct job *job_create(const struct job_file *files, size_t count, struct team *team)
{
    struct job *job = NEW(struct job);
    struct buffer facts = {0};
    job->team = team;
    job->window = (struct interval){INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < count; i++)
        if (team_holder(team, i, count) == team_index(team))
            pack_report(&facts, &files[i]);
    team_gather(team, &facts);
    struct view bytes = buffer_view(&facts);
    vec_extend(&job->reports, count);
    for (size_t i = 0, failures = 0; i < count; i++) {
        struct job_report *report = &job->reports.items[i];
        *report = (struct job_report){
            interner_keep(&job->texts, files[i].path ? files[i].path : "a report"),
            .store = files[i].store, .holder = team_holder(team, i, count), .forced_rank = NO_RANK};
        unpack_report(job, report, &bytes);
        if (*report->failure && ++failures <= MOST_NAMED)
            job_add_note(job, SEVERITY_WARNING, "unreadable_report", "%s", report->failure);
    }
    vec_free(&facts);
    keep_one_job(job);
    if (!job->has_named_ranks)
        number_in_order(job);
    vec_sort(&job->ranks, compare_ranks);
    drop_duplicates(job);
    drop_unused_ranks(job);
    note_gaps(job);
    return job;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    board_free(job->board);
    vec_each (rank, &job->ranks)
        vec_free(&rank->names);
    vec_each (note, &job->notes)
        free(note->message);
    vec_free(&job->reports);
    vec_free(&job->ranks);
    vec_free(&job->notes);
    vec_free(&job->routes);
    vec_free(&job->communicators);
    interner_free(&job->texts);
    interner_free(&job->names);
    spill_free(&job->spill);
    free(job);
}
