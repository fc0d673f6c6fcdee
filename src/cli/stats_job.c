#include "cli/stats_job.h"

struct analysis_input gathered_input(const struct gathering *inputs, struct analysis_input options)
{
    options.stores = inputs->held.items;
    options.store_count = inputs->held.count;
    options.job = inputs->job;
    options.team = inputs->team;
    return options;
}

bool gathered_report_applies(const struct report_kind *kind, struct gathering *inputs,
                             struct analysis_input options)
{
    struct analysis_input input = gathered_input(inputs, options);
    int64_t applies = report_kind_applies(kind, &input);
    team_sum(inputs->team, &applies, 1);
    return applies;
}

/* Sums over a whole job need no clocks, and the reports on ranks see to theirs. */
static bool needs_jobs_time(const struct report_kind *kind, struct filter window)
{
    bool has_window = window.min_end != INT64_MIN || window.max_ts != INT64_MAX;
    return kind->applies != input_has_ranks &&
           (has_window || !(kind->flags & (REPORT_SPREADS | REPORT_BY_DEFAULT)));
}

bool gathered_report_run(const struct report_kind *kind, struct gathering *inputs,
                         struct analysis_input options, struct table_sink *sink,
                         struct error *error)
{
    struct analysis_input input = gathered_input(inputs, options);
    if (inputs->job && (kind->flags & REPORT_NEEDS_ONE_TIMELINE)) {
        struct store *merged = gathering_timeline(inputs, error);
        options.stores = &merged;
        options.store_count = 1;
        if (merged)
            kind->run(&options, sink);
        return merged;
    }
    bool shifts = inputs->job && needs_jobs_time(kind, options.window);
    if (shifts)
        job_align(inputs->job);
    if (inputs->team && !(kind->flags & REPORT_SPREADS)) {
        if (team_index(inputs->team))
            return true;
        if (!gathering_complete(inputs, error))
            return false;
        input.stores = inputs->all.items;
        input.store_count = inputs->all.count;
        input.team = NULL;
    }
    if (shifts)
        gathering_shift(inputs, true);
    kind->run(&input, sink);
    if (shifts)
        gathering_shift(inputs, false);
    return true;
}
