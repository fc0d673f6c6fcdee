#include <unistd.h>

#include "analysis/window.h"
#include "cli/answer_text.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/kernel_classes.h"
#include "cli/mpi_team.h"
#include "export/answer_json.h"
#include "export/json_writer.h"

enum { MOST_EVENTS_MERGED = 2000000 };

struct request {
    struct changes changes;
    struct filter window;
    const char *range; /* that is the window; or NULL */
    int is_json;
};

static bool read_request(struct request *request, const struct arguments *arguments,
                         struct error *error)
{
    static const char *const formats[] = {"table", "json", NULL};
    const char *times = arguments->values[OPTION_WINDOW],
               *changes = arguments->values[OPTION_WHAT_IF];
    return arguments_choice(arguments, OPTION_FORMAT, formats, &request->is_json, error) &&
           (arguments->operands.count || fail(error, "analyze needs a report to read")) &&
           (!times || window_of_times(times, &request->window, error)) &&
           (!changes || changes_parse(&request->changes, changes, error)) &&
           kernel_classes_read(arguments, error);
}

static int print_answer(const struct request *request, struct answer *answer, const char *path,
                        struct output *output)
{
    struct error error;
    bool is_known = answer_predict(answer, &request->changes, &error);
    if (is_known && request->is_json) {
        json_open(&output->pending, NULL, '{');
        json_add_text(&output->pending, "file", path);
        answer_add_json(&output->pending, answer, false);
        json_close(&output->pending, '}');
    } else if (is_known) {
        answer_print(output, answer);
    }
    answer_free(answer);
    return is_known ? EXIT_SUCCESS : wrong_call(&error);
}

static struct answer *answer_for(const struct request *request, struct store *store,
                                 struct error *error)
{
    struct filter window = request->window;
    bool has_window =
        !request->range || window_of_range(&(struct analysis_input){&store, 1, FILTER_ALL},
                                           request->range, &window, error);
    return has_window ? answer_find(store, window) : NULL;
}

/* Reports that are no job are each answered by itself. */
static int analyze_each(const struct request *request, struct gathering *inputs,
                        struct output *output)
{
    bool is_list = inputs->all.count > 1;
    int status = EXIT_SUCCESS;
    buffer_add_text(&output->pending, is_list && request->is_json ? "[" : "");
    for (size_t i = 0; i < inputs->all.count && !status; i++) {
        struct error error;
        struct answer *answer = answer_for(request, inputs->all.items[i], &error);
        if (is_list && !request->is_json) {
            buffer_add_text(&output->pending, i ? "\n" : "");
            print_wrapped(output, 0, "%s:", inputs->paths.items[i]);
        }
        status =
            answer ? print_answer(request, answer, inputs->paths.items[i], output) : failed(&error);
    }
    buffer_add_text(&output->pending, is_list && request->is_json ? "]" : "");
    return status;
}

/* The ranks are judged one at a time, and only the one that matters most gets a path. */
static struct answer *answer_for_large_job(const struct request *request, struct gathering *inputs,
                                           struct error *error)
{
    struct job *job = inputs->job;
    struct filter window = request->window;
    if (request->range && !gathering_find_range(inputs, request->range, &window, error))
        return NULL;
    job->window = (struct interval){window.min_end, window.max_ts};
    struct job_verdict *verdict = job_judge(job);
    int64_t chosen =
        job_find_rank(job, verdict->absentee != NO_RANK ? verdict->absentee : verdict->straggler);
    const struct job_rank *rank = &job->ranks.items[MAX(chosen, 0)];
    if (team_index(inputs->team) || !gathering_open_report(inputs, rank->report, error)) {
        job_verdict_free(verdict);
        return NULL;
    }
    gathering_shift(inputs, true);
    return answer_find_in_job(inputs->by_path[rank->report], window, verdict, rank->number);
}

static bool is_large_job(const struct gathering *inputs)
{
    return inputs->job && gathering_event_count(inputs) > MOST_EVENTS_MERGED;
}

static int analyze_job(const struct request *request, struct gathering *inputs, const char *name,
                       struct output *output)
{
    struct error error;
    struct store *merged = is_large_job(inputs) ? NULL : gathering_timeline(inputs, &error);
    struct answer *answer = is_large_job(inputs) ? answer_for_large_job(request, inputs, &error)
                            : merged             ? answer_for(request, merged, &error)
                                                 : NULL;
    if (!answer)
        return team_index(inputs->team) ? EXIT_SUCCESS : failed(&error);
    /* They are told as warnings. */
    while (answer->job && !request->is_json && answer->job->notes.count)
        free(answer->job->notes.items[--answer->job->notes.count]);
    return print_answer(request, answer, name, output);
}

static int analyze_all(const struct request *request, const struct arguments *arguments,
                       struct team *team)
{
    char *const *operands = arguments->operands.items;
    size_t count = arguments->operands.count;
    struct output output = {.fd = STDOUT_FILENO};
    struct gathering inputs;
    struct error error;
    if (!inputs_open(&inputs, operands, count, GATHER_AS_THEY_ARE, team, &error))
        return failed(&error);
    if (team && (!is_large_job(&inputs) || request->range)) {
        gathering_close(&inputs);
        if (team_index(team))
            return EXIT_SUCCESS;
        if (!inputs_open(&inputs, operands, count, GATHER_AS_THEY_ARE, NULL, &error))
            return failed(&error);
    }
    inputs_doubt_window(&inputs, request->window);
    int status = inputs.job ? analyze_job(request, &inputs, operands[0], &output)
                            : analyze_each(request, &inputs, &output);
    buffer_add_text(&output.pending, request->is_json ? "\n" : "");
    inputs_close(&inputs);
    if (!status)
        return finish_output(&output, "the analysis");
    vec_free(&output.pending);
    return status;
}

static int run_analyze(struct arguments *arguments)
{
    struct request request = {.window = FILTER_ALL,
                              .range = arguments->values[OPTION_WINDOW_RANGE]};
    struct error error;
    struct team *team = mpi_team_join(arguments->operands.items, arguments->operands.count);
    int status = read_request(&request, arguments, &error) ? analyze_all(&request, arguments, team)
                                                           : wrong_call(&error);
    mpi_team_leave(team);
    changes_free(&request.changes);
    return status;
}

const struct command analyze_command = {
    .id = COMMAND_ANALYZE,
    .name = "analyze",
    .operands = "FILE...",
    .summary = "Say what held the program up, and what fixing it would gain",
    .examples = "  tutti analyze report1.tutti\n"
                "  tutti analyze --what-if 'sgemm=0.5' --what-if 'load=0' report1.tutti\n"
                "  tutti analyze run/    # a job: one report for each rank\n"
                "  tutti analyze -f json trace.json.gz\n",
    .run = run_analyze,
};
