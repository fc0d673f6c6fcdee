#include "analysis/job/steps.h"

#include "analysis/input.h"
#include "analysis/job/waits.h"
#include "analysis/path/names.h"

struct stepping {
    struct rank_steps *out;
    struct spill spill;
    struct spilled *steps; /* by rank */
    struct intervals times;
    struct interval shown; /* the numbers of the steps that touch the window, on any rank */
};

/* Those of the row that has the most. */
static void find_named(const struct job *job, const struct job_rank *rank, struct intervals *steps)
{
    const struct job_report *report = rank_report(job, rank);
    struct intervals found = {0};
    struct path_names names;
    path_names_init(&names, report->store);
    series_each (series, store_all_series(report->store)) {
        if (!series_has_spans(report->store, series, KIND_BIT(KIND_RANGE)) ||
            !rank_has_track(job, rank, series->track) ||
            series->root.summary.count <= (int64_t)steps->count)
            continue;
        struct cursor cursor;
        cursor_open(&cursor, report->store, series, FILTER_ALL);
        cursor.skips_args = true;
        found.count = 0;
        for (const struct row *row; (row = cursor_next(&cursor));) {
            uint32_t name = path_name_of_span(&names, row, false);
            if (names.all.items[name].traits & IS_STEP)
                *vec_push(&found) = (struct interval){job_time(&report->clock, row->ts),
                                                      job_time(&report->clock, row_end(row))};
        }
        cursor_close(&cursor);
        if (found.count > steps->count) {
            struct intervals fewer = *steps;
            *steps = found;
            found = fewer;
        }
    }
    for (size_t i = 1; i < steps->count; i++)
        steps->items[i - 1].to = steps->items[i].from;
    path_names_free(&names);
    vec_free(&found);
}

/* Up to each end of the call that the rank makes most often, on its widest route. */
static void find_repeated(const struct job *job, const struct rank_ledger *ledger,
                          struct intervals *steps)
{
    const struct job_rank *rank = ledger->rank;
    if (!rank->route_count)
        return;
    const struct route *routes = job->routes.items + rank->first_route;
    int64_t chosen = 0, name = 0, from = ledger->life.from;
    for (size_t i = 1; i < rank->route_count; i++) {
        bool repeats = routes[i].count > 2, chosen_repeats = routes[chosen].count > 2;
        if (repeats != chosen_repeats ? repeats : routes[i].size > routes[chosen].size)
            chosen = (int64_t)i;
    }
    int64_t *counts = xcalloc(rank->names.count + 1, sizeof *counts);
    vec_each (exchange, &ledger->exchanges)
        if (exchange->route == chosen && ++counts[exchange->name] > counts[name])
            name = exchange->name;
    vec_each (exchange, &ledger->exchanges)
        if (exchange->route == chosen && exchange->name == name && exchange->leave > from) {
            *vec_push(steps) = (struct interval){from, exchange->leave};
            from = exchange->leave;
        }
    free(counts);
}

static void keep_steps(const struct job *job, const struct rank_ledger *ledger, void *context)
{
    struct stepping *stepping = context;
    stepping->times.count = 0;
    find_repeated(job, ledger, &stepping->times);
    stepping->steps[ledger->rank - job->ranks.items] =
        spill_put_vec(&stepping->spill, &stepping->times);
}

static void measure_steps(const struct job *job, const struct rank_ledger *ledger, void *context)
{
    struct stepping *stepping = context;
    const struct job_rank *rank = ledger->rank;
    struct intervals *times = &stepping->times;
    uint32_t track = rank->thread;
    vec_each (each, &rank_report(job, rank)->store->catalog.tracks)
        track = !track && each->id && rank_has_track(job, rank, each->id) ? each->id : track;
    spill_read_vec(&stepping->spill, stepping->steps[rank - job->ranks.items], times);
    size_t end = MIN(times->count, (size_t)stepping->shown.to);
    for (size_t first = (size_t)stepping->shown.from, stride = (size_t)stepping->out->stride;
         first < end; first += stride) {
        struct interval time = {times->items[first].from,
                                times->items[MIN(first + stride, end) - 1].to};
        struct rank_times spent = ledger_times(ledger, time);
        *vec_push(&stepping->out->all) = (struct rank_step){
            rank->number, (int64_t)first, time, spent.compute, spent.transfer, spent.wait, track};
    }
}

static size_t most_steps(const struct job *job, const struct stepping *stepping)
{
    int64_t *counts = xcalloc(job->ranks.count + 1, sizeof *counts), most = 0;
    for (size_t i = 0; i < job->ranks.count; i++)
        counts[i] = (int64_t)stepping->steps[i].count;
    team_sum(job->team, counts, job->ranks.count);
    for (size_t i = 0; i < job->ranks.count; i++)
        most = MAX(most, counts[i]);
    free(counts);
    return (size_t)most;
}

static void find_shown(const struct job *job, struct stepping *stepping)
{
    const struct intervals *times = &stepping->times;
    struct buffer all = {0};
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        spill_read_vec(&stepping->spill, stepping->steps[rank], &stepping->times);
        struct interval own = {
            (int64_t)FIRST_INDEX(times->count, i, times->items[i].to >= job->window.from),
            (int64_t)FIRST_INDEX(times->count, i, times->items[i].from > job->window.to)};
        if (own.from < own.to)
            buffer_add(&all, &own, sizeof own);
    }
    team_gather(job->team, &all);
    struct interval shown = {all.count ? INT64_MAX : 0, 0}, own;
    for (struct view bytes = buffer_view(&all); bytes.size && view_copy(&bytes, &own, sizeof own);)
        shown = (struct interval){MIN(shown.from, own.from), MAX(shown.to, own.to)};
    stepping->shown = shown;
    vec_free(&all);
}

static int compare_steps(const void *left, const void *right)
{
    const struct rank_step *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->step, b->step);
}

struct rank_steps job_steps(struct job *job, size_t most)
{
    struct rank_steps out = {0};
    struct stepping stepping = {&out,
                                .steps = xcalloc(job->ranks.count + 1, sizeof(struct spilled))};
    job_account(job);
    vec_each (rank, &job->ranks)
        if (job_holds(job, rank)) {
            stepping.times.count = 0;
            find_named(job, rank, &stepping.times);
            stepping.steps[rank - job->ranks.items] =
                spill_put_vec(&stepping.spill, &stepping.times);
        }
    out.are_named = most_steps(job, &stepping) > 1;
    if (!out.are_named)
        job_visit(job, keep_steps, &stepping);
    find_shown(job, &stepping);
    out.stride = (interval_length(stepping.shown) + (int64_t)most - 1) / (int64_t)most;
    out.stride = MAX(out.stride, 1);
    job_visit(job, measure_steps, &stepping);

    struct buffer all = {(char *)out.all.items, out.all.count * sizeof(struct rank_step),
                         out.all.capacity * sizeof(struct rank_step)};
    team_gather(job->team, &all);
    out.all.items = (struct rank_step *)all.items;
    out.all.capacity = out.all.count = all.count / sizeof(struct rank_step);
    vec_sort(&out.all, compare_steps);
    spill_free(&stepping.spill);
    vec_free(&stepping.times);
    free(stepping.steps);
    return out;
}
