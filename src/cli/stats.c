#include "cli/stats.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/reports.h"
#include "cli/console.h"
#include "cli/inputs.h"

struct selection {
    VEC(const struct report_kind *) reports;
    bool is_default;
};

static bool select_reports(struct selection *selection, char *list, struct error *error)
{
    for (const char *name; (name = list_next(&list));) {
        const struct report_kind *report = report_kind_named(name);
        if (!report) {
            const char **names = xcalloc(report_kind_count + 1, sizeof *names);
            for (size_t i = 0; i < report_kind_count; i++)
                names[i] = report_kinds[i].name;
            error_unknown(error, "report", name, names);
            free(names);
            return false;
        }
        *vec_push(&selection->reports) = report;
    }
    return true;
}

static void select_default(struct selection *selection, const struct analysis_input *input)
{
    selection->is_default = true;
    for (const struct report_kind *report = report_kinds; report < report_kinds + report_kind_count;
         report++)
        if (report->by_default && input_has_kinds(input, report->kinds))
            *vec_push(&selection->reports) = report;
}

/* One report that was asked for stands bare. Several are titled, or in JSON keyed, by name. */
static void print_reports(const struct selection *selection, const struct analysis_input *input,
                          enum table_format format, struct output *output)
{
    struct table_writer writer;
    table_writer_init(&writer, output, format, terminal_width(output->fd));
    bool is_keyed =
        format == FORMAT_JSON && (selection->is_default || selection->reports.count > 1);
    buffer_add_text(&output->pending, is_keyed ? "{\n" : "");
    for (size_t i = 0; i < selection->reports.count; i++) {
        const struct report_kind *report = selection->reports.items[i];
        if (is_keyed)
            buffer_format(&output->pending, "%s\"%s\": ", i ? "," : "", report->name);
        else if (format == FORMAT_TABLE)
            buffer_format(&output->pending, "%s%s (%s)\n\n", i ? "\n" : "", report->title,
                          report->name);
        else if (i)
            buffer_add_char(&output->pending, '\n');
        report->run(input, &writer.sink);
    }
    buffer_add_text(&output->pending, is_keyed ? "}\n" : "");
}

void stats_print_default(const struct analysis_input *input, struct output *output)
{
    struct selection selection = {0};
    select_default(&selection, input);
    print_reports(&selection, input, FORMAT_TABLE, output);
    vec_free(&selection.reports);
}

static int print_selection(struct selection *selection, const struct arguments *arguments,
                           enum table_format format)
{
    struct error error;
    struct analysis_input input;
    if (!inputs_open(&input, arguments->operands.items, arguments->operands.count, &error))
        return failed(&error);
    if (!selection->reports.count)
        select_default(selection, &input);
    if (!selection->reports.count)
        say("there are no ranges, API calls or device work to sum up");
    struct output output = {.fd = STDOUT_FILENO};
    print_reports(selection, &input, format, &output);
    int status = finish_output(&output, "the tables");
    inputs_close(&input, arguments->operands.items);
    return status;
}

static int run_stats(struct arguments *arguments)
{
    struct error error;
    struct selection selection = {0};
    enum table_format format;
    bool valid = choose_table_format(arguments, &format, &error) &&
                 select_reports(&selection, arguments->values[OPTION_REPORT], &error) &&
                 (arguments->operands.count || fail(&error, "stats needs a report to read"));
    int status = valid ? print_selection(&selection, arguments, format) : wrong_call(&error);
    vec_free(&selection.reports);
    return status;
}

static void list_reports(void)
{
    printf("\nReports:\n");
    for (size_t i = 0; i < report_kind_count; i++)
        printf("  %-24s%s\n", report_kinds[i].name, report_kinds[i].title);
}

const struct command stats_command = {
    .id = COMMAND_STATS,
    .name = "stats",
    .operands = "FILE...",
    .summary = "Print summary tables",
    .examples = "  tutti stats report1.tutti\n"
                "  tutti stats -r gpu_kern_sum -f csv report1.tutti > kernels.csv\n",
    .print_more_help = list_reports,
    .run = run_stats,
};
