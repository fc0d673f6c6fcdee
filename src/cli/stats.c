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
#include "cli/mpi_team.h"
#include "cli/python_table.h"
#include "cli/stats_job.h"
#include "cli/stats_reports.h"

struct request {
    VEC(struct chosen_report) reports;
    bool is_default;
    enum table_format format;
    bool short_names, quiet;
    struct filter window;
    struct python_options python;
    char *base; /* of the files' names; NULL for standard output */

    struct gathering *inputs;
    struct analysis_input options;
    int status; /* a report that fails does not stop the others, which a team may be waiting in */
};

static void select_default(struct request *request)
{
    request->is_default = true;
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++)
        if ((kind->flags & REPORT_BY_DEFAULT) &&
            gathered_report_applies(kind, request->inputs, request->options))
            *vec_push(&request->reports) = (struct chosen_report){kind->name, kind};
}

static void write_report(struct request *request, const struct chosen_report *report,
                         struct output *output)
{
    struct table_writer writer;
    struct error error;
    struct analysis_input input = gathered_input(request->inputs, request->options);
    table_writer_init(&writer, output, request->format, terminal_width(output->fd));
    input.device_source = report->device_source;
    input.short_names = request->short_names;
    input.exact_rates = request->format == FORMAT_TABLE;
    if (!gathered_report_run(report->kind, request->inputs, input, &writer.sink, &error))
        request->status = failed(&error);
    if (!writer.row_count && report->device_source && !request->quiet &&
        input_has_kinds(&input, report->kind->kinds))
        say("note: %s has no rows; %s is not limited to CUDA", report->name, report->kind->name);
}

/* One report that was asked for stands bare. Several are titled, or in JSON keyed, by name. */
static void print_reports(struct request *request, struct output *output)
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
        write_report(request, report, output);
    }
    buffer_add_text(&output->pending, is_keyed ? "}\n" : "");
}

void stats_print_default(struct store *store, struct output *output)
{
    struct request request = {.format = FORMAT_TABLE,
                              .short_names = true,
                              .inputs = &(struct gathering){.held = {&store, 1}},
                              .options.window = FILTER_ALL};
    select_default(&request);
    print_reports(&request, output);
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

static bool may_write(const struct request *request, const char *path, bool overwrite,
                      struct error *error)
{
    struct stat existing;
    vec_each (input, &request->inputs->paths)
        if (file_is_input(*input, path))
            return fail(error, "cannot write %s: it is an input", path);
    if (lstat(path, &existing) == 0 && !overwrite)
        return fail(error, "%s already exists; add --force-overwrite to replace it", path);
    return true;
}

/* A team's first member has the files. */
static bool is_well_with_first(const struct request *request, bool is_well)
{
    int64_t failures = !is_well && !team_index(request->inputs->team);
    team_sum(request->inputs->team, &failures, 1);
    return !failures;
}

/* A file appears only once it is whole. */
static bool write_file(struct request *request, const struct chosen_report *report,
                       const char *path, struct error *error)
{
    char *staged = NULL;
    bool is_first = !team_index(request->inputs->team);
    struct output output = {.fd = is_first ? file_create_beside(path, &staged) : STDOUT_FILENO};
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (!is_well_with_first(request, output.fd >= 0))
        return false;
    write_report(request, report, &output);
    vec_free(&output.pending);
    if (is_first && (close(output.fd) != 0 ||
                     (!output.failure && !request->status && rename(staged, path) != 0)))
        output.failure = errno;
    if (is_first && (output.failure || request->status))
        unlink(staged);
    else if (!request->quiet)
        say("wrote %s", path);
    free(staged);
    return is_well_with_first(request, !output.failure) ||
           fail(error, "cannot write %s: %s", path, strerror(output.failure));
}

/* Writes none unless all may be written. */
static int write_files(struct request *request, bool overwrite)
{
    struct error error = {0};
    bool is_well = true;
    if (request->base[strlen(request->base) - 1] == '/')
        mkdir(request->base, 0777);
    for (int is_writing = 0; is_writing <= 1; is_writing++)
        vec_each (report, &request->reports) {
            char *path = path_of(request, report);
            is_well =
                is_well &&
                (is_writing
                     ? write_file(request, report, path, &error)
                     : is_well_with_first(request, may_write(request, path, overwrite, &error)));
            free(path);
        }
    return is_well ? EXIT_SUCCESS : failed(&error);
}

static void note_missing_python(const struct request *request)
{
    struct analysis_input input = gathered_input(request->inputs, request->options);
    bool is_wanted = input.python.origin != PYTHON_FROM_EITHER;
    vec_each (report, &request->reports)
        is_wanted |= report->kind->run == report_python_sum;
    if (!is_wanted || python_profile_applies(&input))
        return;
    struct error reason;
    python_profile_explain_absence(&input, &reason);
    say("note: %s", reason.message);
}

static int answer(struct request *request, const struct arguments *arguments)
{
    struct error error;
    const char *range = arguments->values[OPTION_WINDOW_RANGE];
    if (!request->quiet)
        inputs_doubt_window(request->inputs, request->window);
    if (range && !gathering_find_range(request->inputs, range, &request->window, &error))
        return failed(&error);
    if (request->inputs->job)
        request->inputs->job->window =
            (struct interval){request->window.min_end, request->window.max_ts};
    request->options =
        (struct analysis_input){.window = request->window,
                                .python = request->python,
                                .launched_only = arguments_flag(arguments, OPTION_LAUNCHED_ONLY)};
    if (!request->quiet)
        note_missing_python(request);
    if (!request->reports.count)
        select_default(request);
    if (!request->reports.count && !request->quiet)
        say("there are no ranges, calls, samples or device work to sum up");
    if (request->base)
        return write_files(request, arguments_flag(arguments, OPTION_OVERWRITE));
    struct output output = {.fd = STDOUT_FILENO};
    print_reports(request, &output);
    return finish_output(&output, "the tables");
}

static bool can_spread(const struct request *request, const struct arguments *arguments)
{
    vec_each (report, &request->reports)
        if (report->kind->flags & REPORT_NEEDS_ONE_TIMELINE)
            return false;
    return !arguments->values[OPTION_WINDOW_RANGE];
}

static int open_and_answer(struct request *request, const struct arguments *arguments,
                           struct team *team)
{
    struct error error;
    struct gathering inputs;
    if (team_index(team) && !can_spread(request, arguments))
        return EXIT_SUCCESS;
    if (!inputs_open(&inputs, arguments->operands.items, arguments->operands.count,
                     GATHER_AS_THEY_ARE, can_spread(request, arguments) ? team : NULL, &error))
        return failed(&error);
    request->inputs = &inputs;
    int status = answer(request, arguments);
    /* Of a file that was not imported just now, only losses are told. */
    for (size_t i = 0; request->quiet && i < inputs.held.count; i++)
        inputs.held.items[i]->was_imported = false;
    inputs_close(&inputs);
    request->inputs = NULL;
    return status ? status : request->status;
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
    request->base = strcmp(given, ".") != 0 ? xstrdup(given)
                    : path_is_folder(input) ? inputs_name(arguments->operands.items, 1)
                                            : without_extensions(input);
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
    return (!arguments->operands.count || choose_base(request, arguments, error)) &&
           choose_form(request, arguments, error) &&
           (arguments->operands.count || fail(error, "stats needs a report to read")) &&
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
    struct team *team = mpi_team_join(arguments->operands.items, arguments->operands.count);
    int status = read_request(&request, arguments, &error)
                     ? open_and_answer(&request, arguments, team)
                     : wrong_call(&error);
    mpi_team_leave(team);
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
        "  mpirun -n 8 tutti stats -r rank_sum,mpi_event_sum run/\n"
        "  tutti stats -r python_sum --sort cumtime --strip-dirs report1.tutti\n"
        "  tutti stats -r cuda_api_sum,cuda_gpu_sum --window-range step/3 -o . run.sqlite\n",
    .print_more_help = reports_list,
    .run = run_stats,
};
