#include <unistd.h>

#include "analysis/window.h"
#include "cli/answer_text.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/kernel_classes.h"
#include "export/answer_json.h"
#include "export/json_writer.h"

struct request {
    struct changes changes;
    struct filter window;
    int is_json;
};

static bool read_request(struct request *request, const struct arguments *arguments,
                         struct error *error)
{
    static const char *const formats[] = {"table", "json", NULL};
    const char *times = arguments->values[OPTION_WINDOW],
               *changes = arguments->values[OPTION_WHAT_IF];
    return (arguments->operands.count || fail(error, "analyze needs a report to read")) &&
           arguments_choice(arguments, OPTION_FORMAT, formats, &request->is_json, error) &&
           (!times || window_of_times(times, &request->window, error)) &&
           (!changes || changes_parse(&request->changes, changes, error)) &&
           kernel_classes_read(arguments, error);
}

/* Of several reports, each is answered by itself. */
static int analyze_one(const struct request *request, const struct arguments *arguments,
                       const struct analysis_input *input, size_t index, struct output *output)
{
    const char *range = arguments->values[OPTION_WINDOW_RANGE],
               *path = arguments->operands.items[index];
    struct filter window = request->window;
    struct error error;
    if (range && !window_of_range(&(struct analysis_input){&input->stores[index], 1, FILTER_ALL},
                                  range, &window, &error))
        return failed(&error);
    struct answer *answer = answer_find(input->stores[index], window);
    bool is_known = answer_predict(answer, &request->changes, &error);
    if (is_known && request->is_json) {
        json_open(&output->pending, NULL, '{');
        json_add_text(&output->pending, "file", path);
        answer_add_json(&output->pending, answer, false);
        json_close(&output->pending, '}');
    } else if (is_known) {
        buffer_add_text(&output->pending, index ? "\n" : "");
        if (input->store_count > 1)
            print_wrapped(output, 0, "%s:", path);
        answer_print(output, answer);
    }
    answer_free(answer);
    return is_known ? EXIT_SUCCESS : wrong_call(&error);
}

static int analyze_all(const struct request *request, const struct arguments *arguments)
{
    struct output output = {.fd = STDOUT_FILENO};
    struct analysis_input input;
    struct error error;
    int status = EXIT_SUCCESS;
    if (!inputs_open(&input, arguments->operands.items, arguments->operands.count, &error))
        return failed(&error);
    bool is_list = request->is_json && input.store_count > 1;
    buffer_add_text(&output.pending, is_list ? "[" : "");
    for (size_t i = 0; i < input.store_count && !status; i++)
        status = analyze_one(request, arguments, &input, i, &output);
    buffer_add_text(&output.pending, is_list ? "]\n" : request->is_json ? "\n" : "");
    inputs_close(&input, arguments->operands.items);
    if (!status)
        return finish_output(&output, "the analysis");
    vec_free(&output.pending);
    return status;
}

static int run_analyze(struct arguments *arguments)
{
    struct request request = {.window = FILTER_ALL};
    struct error error;
    int status = read_request(&request, arguments, &error) ? analyze_all(&request, arguments)
                                                           : wrong_call(&error);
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
                "  tutti analyze -f json trace.json.gz\n",
    .run = run_analyze,
};
