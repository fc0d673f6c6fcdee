#include <unistd.h>

#include "analysis/window.h"
#include "cli/answer_text.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/kernel_classes.h"
#include "export/answer_json.h"
#include "export/json_writer.h"

enum { MOST_ROWS_SHOWN = 15 };

struct request {
    enum table_format format;
    struct filter window;
    double limit; /* in percent; negative for none */
};

static bool read_limit(const char *text, double *limit, struct error *error)
{
    char *end;
    *limit = strtod(text, &end);
    return (end != text && *limit >= 0 && strcmp(end + strspn(end, " "), *end ? "%" : "") == 0) ||
           fail(error, "--fail-over takes a percentage such as 5%%, not '%s'", text);
}

static bool read_request(struct request *request, const struct arguments *arguments,
                         struct error *error)
{
    const char *times = arguments->values[OPTION_WINDOW],
               *limit = arguments->values[OPTION_FAIL_OVER];
    return (arguments->operands.count == 2 ||
            fail(error, "diff needs two reports: before, and after")) &&
           choose_table_format(arguments, &request->format, error) &&
           (!times || window_of_times(times, &request->window, error)) &&
           (!limit || read_limit(limit, &request->limit, error)) &&
           kernel_classes_read(arguments, error);
}

static size_t print_summary(struct output *output, const struct diff *diff)
{
    size_t changed = 0;
    vec_each (sentence, &diff->sentences)
        print_wrapped(output, 0, "%s", *sentence);
    vec_each (difference, &diff->all)
        changed += difference->judgement != JUDGED_NOISE;
    buffer_add_char(&output->pending, '\n');
    print_wrapped(output, 0, "%s, %zu of %zu names changed by more than the noise%s",
                  diff->basis == BASIS_STEP ? "For each step" : "Over the whole run", changed,
                  diff->all.count, changed > MOST_ROWS_SHOWN ? "; -f csv lists all." : ".");
    buffer_add_text(&output->pending, changed ? "\n" : "");
    return MIN(changed, MOST_ROWS_SHOWN);
}

static void print_diff(struct output *output, const struct diff *diff, enum table_format format)
{
    struct table_writer writer;
    size_t limit = format == FORMAT_TABLE ? print_summary(output, diff) : SIZE_MAX;
    if (format == FORMAT_JSON) {
        json_open(&output->pending, NULL, '{');
        diff_add_json(&output->pending, diff);
        buffer_add_text(&output->pending, ",\"changes\":");
    }
    table_writer_init(&writer, output, format, terminal_width(output->fd));
    if (limit)
        diff_write_table(diff, format == FORMAT_TABLE, limit, &writer.sink);
    buffer_add_text(&output->pending, format == FORMAT_JSON ? "}\n" : "");
}

static bool compare(char *const *operands, struct filter window, struct diff *diff,
                    struct error *error)
{
    struct gathering inputs[2];
    struct store *before = inputs_open_as_one(&inputs[0], operands, 1, error);
    struct store *after = before ? inputs_open_as_one(&inputs[1], operands + 1, 1, error) : NULL;
    if (after) {
        *diff = diff_of(before, after, window);
        inputs_close_named(&inputs[0]);
        inputs_close_named(&inputs[1]);
    } else if (before) {
        gathering_close(&inputs[0]);
    }
    return after;
}

static int run_diff(struct arguments *arguments)
{
    struct request request = {.window = FILTER_ALL, .limit = -1};
    struct output output = {.fd = STDOUT_FILENO};
    struct error error;
    if (!read_request(&request, arguments, &error))
        return wrong_call(&error);
    struct diff diff;
    if (!compare(arguments->operands.items, request.window, &diff, &error))
        return failed(&error);
    print_diff(&output, &diff, request.format);
    int status = finish_output(&output, "the differences");
    if (request.format == FORMAT_CSV && diff_has_little_in_common(&diff))
        say("warning: %s", diff.sentences.items[0]);
    double growth = difference_growth(&diff.length);
    if (request.limit >= 0 && growth > request.limit && diff.length.judgement != JUDGED_NOISE) {
        say("the %s takes %.1f%% longer, which is over %g%%",
            diff.basis == BASIS_STEP ? "mean step" : "run", growth, request.limit);
        status = EXIT_FAILURE;
    }
    diff_free(&diff);
    return status;
}

const struct command diff_command = {
    .id = COMMAND_DIFF,
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "Say what changed between two runs",
    .examples = "  tutti diff old.tutti new.tutti\n"
                "  tutti diff --fail-over 5% main.tutti branch.tutti\n",
    .run = run_diff,
};
