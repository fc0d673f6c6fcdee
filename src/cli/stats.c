#include "cli/stats.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/python/profile.h"
#include "analysis/window.h"
#include "base/file.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/kernel_classes.h"
#include "cli/python_table.h"
#include "cli/stats_reports.h"

struct request {
    VEC(struct chosen_report) reports;
    bool is_default;
    enum table_format format;
    bool short_names, quiet;
    struct filter window;
    struct python_options python;
    char *base; /* of the files' names; NULL for standard output */
};

static void select_default(struct request *request, const struct analysis_input *input)
{
    request->is_default = true;
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++)
        if ((kind->flags & REPORT_BY_DEFAULT) && report_kind_applies(kind, input))
            *vec_push(&request->reports) = (struct chosen_report){kind->name, kind};
}

static void write_report(const struct request *request, const struct chosen_report *report,
                         struct analysis_input input, struct output *output)
{
    struct table_writer writer;
    table_writer_init(&writer, output, request->format, terminal_width(output->fd));
    input.device_source = report->device_source;
    input.short_names = request->short_names;
    input.exact_rates = request->format == FORMAT_TABLE;
    report->kind->run(&input, &writer.sink);
    if (!writer.row_count && report->device_source && !request->quiet &&
        input_has_kinds(&input, report->kind->kinds))
        say("note: %s has no rows; %s is not limited to CUDA", report->name, report->kind->name);
}

/* One report that was asked for stands bare. Several are titled, or in JSON keyed, by name. */
static void print_reports(const struct request *request, const struct analysis_input *input,
                          struct output *output)
{
    bool is_keyed =
        request->format == FORMAT_JSON && (request->is_default || request->reports.count > 1);
    buffer_add_text(&output->pending, is_keyed ? "{\n" : "");
    for (size_t i = 0; i < request->reports.count; i++) {
        const struct chosen_report *report = &request->reports.items[i];
        if (is_keyed)
            buffer_format(&output->pending, "%s\"%s\": ", i ? "," : "", report->name);
        else if (request->format == FORMAT_TABLE)
            buffer_format(&output->pending, "%s%s (%s)\n\n", i ? "\n" : "", report->kind->title,
                          report->name);
        else if (i)
            buffer_add_char(&output->pending, '\n');
        write_report(request, report, *input, output);
    }
    buffer_add_text(&output->pending, is_keyed ? "}\n" : "");
}

void stats_print_default(const struct analysis_input *input, struct output *output)
{
    struct request request = {.format = FORMAT_TABLE, .short_names = true};
    select_default(&request, input);
    print_reports(&request, input, output);
    vec_free(&request.reports);
}

static char *path_of(const struct request *request, const struct chosen_report *report)
{
    static const char *const extensions[] = {
        [FORMAT_TABLE] = "txt", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    const char *slash = strrchr(request->base, '/');
    return xformat("%s%s%s.%s", request->base, slash && !slash[1] ? "" : "_", report->name,
                   extensions[request->format]);
}

static bool may_write(const char *path, const struct arguments *arguments, struct error *error)
{
    struct stat existing;
    vec_each (input, &arguments->operands)
        if (file_is_input(*input, path))
            return fail(error, "cannot write %s: it is an input", path);
    if (lstat(path, &existing) == 0 && !arguments_flag(arguments, OPTION_OVERWRITE))
        return fail(error, "%s already exists; add --force-overwrite to replace it", path);
    return true;
}

/* A file appears only once it is whole. */
static bool write_file(const struct request *request, const struct chosen_report *report,
                       const struct analysis_input *input, const char *path, struct error *error)
{
    char *staged;
    struct output output = {.fd = file_create_beside(path, &staged)};
    if (output.fd < 0)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    write_report(request, report, *input, &output);
    vec_free(&output.pending);
    if (close(output.fd) != 0 || (!output.failure && rename(staged, path) != 0))
        output.failure = errno;
    if (output.failure)
        unlink(staged);
    else if (!request->quiet)
        say("wrote %s", path);
    free(staged);
    return !output.failure || fail(error, "cannot write %s: %s", path, strerror(output.failure));
}

/* Writes none unless all may be written. */
static int write_files(const struct request *request, const struct analysis_input *input,
                       const struct arguments *arguments)
{
    struct error error;
    bool is_well = true;
    for (int is_writing = 0; is_writing <= 1; is_writing++)
        vec_each (report, &request->reports) {
            char *path = path_of(request, report);
            is_well = is_well && (is_writing ? write_file(request, report, input, path, &error)
                                             : may_write(path, arguments, &error));
            free(path);
        }
    return is_well ? EXIT_SUCCESS : failed(&error);
}

static void note_missing_python(const struct request *request, const struct analysis_input *input)
{
    bool is_wanted = input->python.origin != PYTHON_FROM_EITHER;
    vec_each (report, &request->reports)
        is_wanted |= report->kind->run == report_python_sum;
    if (!is_wanted || python_profile_applies(input))
        return;
    struct error reason;
    python_profile_explain_absence(input, &reason);
    say("note: %s", reason.message);
}

static int answer(struct request *request, struct analysis_input *input,
                  const struct arguments *arguments)
{
    struct error error;
    const char *range = arguments->values[OPTION_WINDOW_RANGE];
    if (range && !window_of_range(input, range, &request->window, &error))
        return failed(&error);
    input->window = request->window;
    input->python = request->python;
    input->launched_only = arguments_flag(arguments, OPTION_LAUNCHED_ONLY);
    if (!request->quiet)
        note_missing_python(request, input);
    if (!request->reports.count)
        select_default(request, input);
    if (!request->reports.count && !request->quiet)
        say("there are no ranges, calls, samples or device work to sum up");
    if (request->base)
        return write_files(request, input, arguments);
    struct output output = {.fd = STDOUT_FILENO};
    print_reports(request, input, &output);
    return finish_output(&output, "the tables");
}

static int open_and_answer(struct request *request, const struct arguments *arguments)
{
    struct error error;
    struct analysis_input input;
    if (!inputs_open(&input, arguments->operands.items, arguments->operands.count, &error))
        return failed(&error);
    int status = answer(request, &input, arguments);
    /* Of a file that was not imported just now, only losses are told. */
    for (size_t i = 0; request->quiet && i < input.store_count; i++)
        input.stores[i]->was_imported = false;
    inputs_close(&input, arguments->operands.items);
    return status;
}

static char *without_extensions(const char *path)
{
    char *base = xstrdup(path), *slash = strrchr(base, '/'), *name = slash ? slash + 1 : base;
    bool was_compressed = true;
    for (char *dot; was_compressed && (dot = strrchr(name, '.')) && dot > name; *dot = '\0')
        was_compressed = strcmp(dot, ".gz") == 0 || strcmp(dot, ".zst") == 0;
    return base;
}

static bool choose_base(struct request *request, const struct arguments *arguments,
                        struct error *error)
{
    const char *given = arguments->values[OPTION_OUTPUT], *input = arguments->operands.items[0];
    if (!given || strcmp(given, "-") == 0)
        return true;
    if (*given == '@')
        return fail(error, "--output runs no commands; use a pipe");
    if (strcmp(given, ".") == 0 && strcmp(input, "-") == 0)
        return fail(error, "standard input has no name for '--output .' to use");
    request->base = strcmp(given, ".") == 0 ? without_extensions(input) : xstrdup(given);
    return true;
}

/* As in Nsight Systems, files are CSV unless asked otherwise, and "column" is a table. */
static bool choose_form(struct request *request, struct arguments *arguments, struct error *error)
{
    static const char *const lengths[] = {"full", "short", NULL};
    char **format = &arguments->values[OPTION_FORMAT];
    if (*format ? strcmp(*format, "column") == 0 : request->base != NULL)
        replace_string(format, *format ? "table" : "csv");
    int length;
    if (!choose_table_format(arguments, &request->format, error) ||
        !arguments_choice(arguments, OPTION_NAMES, lengths, &length, error))
        return false;
    request->short_names =
        arguments->values[OPTION_NAMES] ? length : request->format == FORMAT_TABLE;
    return true;
}

static bool read_request(struct request *request, struct arguments *arguments, struct error *error)
{
    char *list = arguments->values[OPTION_REPORT];
    for (const char *name; (name = list_next(&list));)
        if (!report_choose(name, vec_push(&request->reports), error))
            return false;
    const char *times = arguments->values[OPTION_WINDOW];
    return (arguments->operands.count || fail(error, "stats needs a report to read")) &&
           choose_base(request, arguments, error) && choose_form(request, arguments, error) &&
           python_table_read_options(arguments, &request->python, error) &&
           kernel_classes_read(arguments, error) &&
           (!times || window_of_times(times, &request->window, error));
}

static int run_stats(struct arguments *arguments)
{
    if (arguments_flag(arguments, OPTION_HELP_REPORTS))
        return reports_explain(arguments->operands.items);
    struct error error;
    struct request request = {.window = FILTER_ALL,
                              .quiet = arguments_flag(arguments, OPTION_QUIET)};
    int status = read_request(&request, arguments, &error) ? open_and_answer(&request, arguments)
                                                           : wrong_call(&error);
    vec_free(&request.reports);
    free(request.base);
    return status;
}

const struct command stats_command = {
    .id = COMMAND_STATS,
    .name = "stats",
    .operands = "FILE...",
    .summary = "Print summary tables",
    .examples =
        "  tutti stats report1.tutti\n"
        "  tutti stats -r gpu_kern_sum -f csv report1.tutti > kernels.csv\n"
        "  tutti stats -r python_sum --sort cumtime --strip-dirs report1.tutti\n"
        "  tutti stats -r cuda_api_sum,cuda_gpu_sum --window-range step/3 -o . run.sqlite\n",
    .print_more_help = reports_list,
    .run = run_stats,
};
