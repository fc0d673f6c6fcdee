#include "analysis/job/steps.h"
#include "analysis/job/tables.h"
#include "analysis/job/verdict.h"
#include "analysis/reports.h"
#include "server/routes.h"

enum { MOST_STEPS = 1000, MOST_CELLS = 60000 };

static void add_rank(struct buffer *out, const struct job_rank *rank, const struct rank_step **next,
                     const struct rank_step *end)
{
    json_open(out, NULL, '{');
    json_add_int(out, "rank", rank->number);
    json_add_text(out, "host", rank->host);
    json_add_int(out, "row", *next < end && (*next)->rank == rank->number ? (*next)->track : 0);
    json_open(out, "steps", '[');
    for (; *next < end && (*next)->rank == rank->number; ++*next) {
        const struct rank_step *step = *next;
        const int64_t numbers[] = {step->step,    step->time.from, step->time.to,
                                   step->compute, step->transfer,  step->wait};
        json_open(out, NULL, '[');
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            json_add_int(out, NULL, numbers[i]);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void answer_ranks(struct request *request)
{
    struct buffer *out = &request->body;
    struct analysis_input input = {&request->outline->store, 1, request_window(request)};
    int64_t most = request_int(request, "steps", 1, MOST_STEPS);
    if (!request_is_good(request))
        return;
    struct job *job = input.job = input_job(&input);
    struct rank_steps steps =
        job_steps(job, MAX(MIN((size_t)most, MOST_CELLS / MAX(job->ranks.count, 1)), 1));
    char *clocks = job_describe_clocks(job);
    json_add_bool(out, "named", steps.are_named);
    json_add_int(out, "stride", steps.stride);
    json_add_text(out, "clocks", clocks);
    json_open(out, "ranks", '[');
    const struct rank_step *next = steps.all.items;
    vec_each (rank, &job->ranks)
        add_rank(out, rank, &next, steps.all.count ? steps.all.items + steps.all.count : next);
    json_close(out, ']');
    json_open(out, "traffic", '{');
    struct json_table traffic = json_table(out, MOST_CELLS);
    report_rank_traffic_sum(&input, &traffic.sink);
    json_close(out, '}');
    free(clocks);
    vec_free(&steps.all);
    job_free(job);
}
