#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/answer_text.h"
#include "cli/capture_options.h"
#include "cli/console.h"
#include "cli/cpu_options.h"
#include "cli/cuda_options.h"
#include "cli/export.h"
#include "cli/job_options.h"
#include "cli/kernel_classes.h"
#include "cli/metrics_help.h"
#include "cli/metrics_options.h"
#include "cli/network_options.h"
#include "cli/overlay_options.h"
#include "cli/project.h"
#include "cli/python_options.h"
#include "cli/shader_options.h"
#include "cli/sources.h"
#include "cli/stats.h"
#include "cli/summary.h"
#include "cli/vulkan_options.h"
#include "merge/merge.h"
#include "record/destination.h"
#include "record/metrics/clocks.h"
#include "record/metrics/metrics.h"
#include "record/recorder.h"

static void warn(const char *message)
{
    say("warning: %s", message);
}

static void say_attached(void)
{
    say("attached; Ctrl-C detaches, and leaves the process running");
}

static void say_pass(size_t pass, size_t count)
{
    say("running the program again, for pass %zu of %zu", pass + 1, count);
}

/* As in Nsight Systems, commas part the assignments; one that no NAME= follows is in a value. */
static bool set_variables(char *list, struct error *error)
{
    while (list) {
        char *assignment = list, *comma = list;
        while ((comma = strchr(comma, ',')) && comma[1 + strcspn(comma + 1, ",=")] != '=')
            comma++;
        list = comma ? comma + 1 : NULL;
        if (comma)
            *comma = '\0';
        char *value = assignment;
        const char *name = strsep(&value, "=");
        if (!value || setenv(name, value, true) != 0)
            return fail(error, "--env-var takes NAME=VALUE, not '%s'", name);
    }
    return true;
}

static bool check_target(const struct arguments *arguments, struct record_options *options,
                         struct error *error)
{
    if (!options->pid && !arguments->operands.count)
        return fail(error, "profile needs a program to run, as in: tutti profile ./app");
    if (!options->pid && options->offers_probe)
        return fail(error, "--probe-handshake works only with --pid");
    if (!options->pid)
        return true;
    if (arguments->operands.count)
        return fail(error, "give --pid or a program, not both");
    if (options->captures_output)
        return fail(error, "--capture-output works only with a program that Tutti starts");
    if (options->sampling.scope == SAMPLE_NOTHING && !options->host_memory_period &&
        !options->python.period && !options->metrics_request.is_wanted &&
        !options->network.frequency && !options->offers_probe)
        return fail(error, "with --pid and --sample none there is nothing to record");
    if (options->offers_probe)
        return true;
    if ((arguments->values[OPTION_TRACE] && options->sources) || options->tracks_gpu_memory ||
        options->python.features)
        say("note: calls can be traced only in a program that Tutti starts; recording the rest");
    options->sources = options->python.features = 0;
    return true;
}

static void follow_report(const void *context, const char *path);

static bool read_options(struct arguments *arguments, const void *sequel,
                         struct record_options *options, struct error *error)
{
    static const char *const when_full[] = {"wait", "drop", NULL};
    char **values = arguments->values;
    int drops = 0;
    *options = (struct record_options){
        .program = arguments->operands.items,
        .captures_output = arguments_flag(arguments, OPTION_CAPTURE_OUTPUT),
        .folder = values[OPTION_DIR],
        .output = values[OPTION_OUTPUT] ? values[OPTION_OUTPUT] : "report%n",
        .overwrite = arguments_flag(arguments, OPTION_OVERWRITE),
        .linger = 2 * NS_PER_S,
        .environment = values[OPTION_RECORD_ENV],
        .warn = warn,
        .on_attached = say_attached,
        .on_pass = say_pass,
        .capture = {.on_report = follow_report,
                    .context = sequel,
                    .expects_device =
                        values[OPTION_TRACE] && strcasestr(values[OPTION_TRACE], "vulkan")},
        .offers_probe = arguments_flag(arguments, OPTION_PROBE_HANDSHAKE),
    };
    if (values[OPTION_LINGER] && !parse_duration(values[OPTION_LINGER], NS_PER_S, &options->linger))
        return fail(error, "--linger takes a time such as 500ms or 10s, not '%s'",
                    values[OPTION_LINGER]);
    if (!arguments_choice(arguments, OPTION_ON_FULL, when_full, &drops, error))
        return false;
    options->drop_when_full = drops;
    return set_variables(values[OPTION_SET_ENV], error) &&
           sources_check_program(values[OPTION_TRACE],
                                 arguments->operands.count ? options->program[0] : NULL, error) &&
           sources_parse(values[OPTION_TRACE], &options->sources, error) &&
           job_options_read(arguments, options, error) &&
           destination_check_pattern(options->output, error) &&
           cpu_options_read(arguments, options, error) &&
           cuda_options_read(arguments, options, error) &&
           vulkan_options_read(arguments, options, error) &&
           shader_options_read(arguments, options, error) &&
           metrics_options_read(arguments, &options->metrics_request, error) &&
           network_options_read(arguments, &options->network, error) &&
           python_options_read(arguments, options, error) &&
           check_target(arguments, options, error) &&
           capture_options_read(arguments, options, error) &&
           overlay_options_read(arguments, options, error);
}

/* The report's name is found by making it for a moment. With %p it cannot be known yet. */
static bool check_exports(const struct record_options *options, unsigned formats,
                          struct error *error)
{
    if (!formats || strstr(options->output, "%p") || options->capture.further_captures)
        return true;
    struct destination trial;
    int fd = destination_create(&trial, options->output, 0, options->overwrite, error);
    if (fd < 0)
        return false;
    close(fd);
    bool can_write = export_check_beside(trial.path, formats, options->overwrite, error);
    destination_abandon(&trial);
    return can_write;
}

static void print_results(const struct arguments *arguments, struct store *store, bool quiet)
{
    struct output output = {.fd = STDERR_FILENO};
    if (arguments_flag(arguments, OPTION_STATS))
        stats_print_default(store, &output);
    else if (!quiet && !arguments_flag(arguments, OPTION_ANALYZE))
        summary_print_top(store);
    if (arguments_flag(arguments, OPTION_ANALYZE)) {
        struct answer *answer = answer_find(store, FILTER_ALL);
        buffer_add_char(&output.pending, '\n');
        answer_print(&output, answer);
        answer_free(answer);
    }
    finish_output(&output, "the results");
}

/* What is to follow each report. */
struct sequel {
    const struct arguments *arguments;
    const struct job_options *job;
    unsigned exports;
};

static void export_tables(const struct arguments *arguments, const char *path)
{
    char *words[] = {"--output=.",
                     "--format=csv",
                     arguments_flag(arguments, OPTION_QUIET) ? "--quiet" : "--quiet=false",
                     arguments_flag(arguments, OPTION_OVERWRITE) ? "--force-overwrite"
                                                                 : "--force-overwrite=false",
                     "--",
                     (char *)path,
                     NULL};
    struct arguments stats;
    struct error error;
    if (arguments_parse(&stats, COMMAND_STATS, false, words, &error))
        stats_command.run(&stats);
    arguments_free(&stats);
}

static struct store *open_with_links(const char *path, struct error *error)
{
    struct store *store = report_open(path, error);
    if (!store || !store_has_several_ranks(store))
        return store;
    if (!report_link_ranks(store, path, error))
        say("warning: %s has no links between its ranks: %s; tutti merge adds them", path,
            error->message);
    store_close(store);
    return report_open(path, error);
}

static void follow_report(const void *context, const char *path)
{
    const struct sequel *sequel = context;
    const struct arguments *arguments = sequel->arguments;
    struct error error;
    bool is_silent = job_has_other_speaker(sequel->job);
    bool quiet = is_silent || arguments_flag(arguments, OPTION_QUIET);
    struct store *store = open_with_links(path, &error);
    if (!store) {
        warn(error.message);
        return;
    }
    if (!quiet)
        summary_say_where(store, path);
    if (!is_silent)
        print_results(arguments, store, quiet);
    say_diagnostics(&store->catalog, is_silent ? SEVERITY_LOSS
                                     : quiet   ? SEVERITY_WARNING
                                               : SEVERITY_NOTE);
    if (!quiet && sequel->job->own.rank >= 0)
        summary_say_of_other_ranks(sequel->job->own.rank, path);
    export_beside(store, path, sequel->exports, arguments_flag(arguments, OPTION_OVERWRITE), quiet);
    store_close(store);
    if (arguments_flag(arguments, OPTION_AUTO_EXPORT))
        export_tables(arguments, path);
}

static void report_outcome(const struct sequel *sequel, const struct record_result *result)
{
    const struct arguments *arguments = sequel->arguments;
    /* A launcher ends all ranks with these, once one has failed. */
    int ended_by = WIFSIGNALED(result->wait_status) ? WTERMSIG(result->wait_status) : 0;
    bool is_common = ended_by == SIGTERM || ended_by == SIGINT || ended_by == SIGHUP;
    if (ended_by && !(is_common && job_has_other_speaker(sequel->job)))
        say("%s was ended by signal %d (%s)", arguments->operands.items[0], ended_by,
            strsignal(ended_by));
    if (result->write_failure) {
        say("loss: %s ends early, because it could not be written: %s; what it holds can be read",
            result->path, strerror(result->write_failure));
        if (sequel->exports)
            warn("nothing was exported");
    } else if (result->path) {
        follow_report(sequel, result->path);
    }
}

static bool prepare_gpus(struct record_options *options, struct held_clocks *clocks,
                         struct error *error)
{
    const struct metrics_request *request = &options->metrics_request;
    return (!request->is_wanted || (options->metrics = metrics_open(request, 0, error))) &&
           clocks_hold(clocks, request, warn, error);
}

static int run_profile(struct arguments *arguments)
{
    if (metrics_has_question(arguments))
        return metrics_answer(arguments);
    struct held_clocks clocks = {0};
    struct error error;
    struct record_options options;
    struct sequel sequel = {arguments, &options.job};
    struct record_result result = {0};
    int status;
    if (!read_options(arguments, &sequel, &options, &error) ||
        !kernel_classes_read(arguments, &error) ||
        !export_parse_formats(arguments->values[OPTION_EXPORT], &sequel.exports, &error) ||
        (!job_leaves_out(&options) && !prepare_gpus(&options, &clocks, &error))) {
        status = wrong_call(project_locate(arguments, &error));
    } else if (job_leaves_out(&options)) {
        job_run_untraced(&options, &error);
        status = failed(&error);
    } else if (!check_exports(&options, sequel.exports, &error) ||
               !(options.pid ? record_running_process : record_program)(&options, &result,
                                                                        &error)) {
        status = failed(project_locate(arguments, &error));
    } else {
        clocks_release(&clocks, warn);
        report_outcome(&sequel, &result);
        status = exit_status_of(result.wait_status);
    }
    clocks_release(&clocks, warn);
    metrics_free(options.metrics);
    metrics_options_free(&options.metrics_request);
    network_options_free(&options.network);
    capture_options_free(&options.capture);
    free(result.path);
    free(options.debug_folders);
    free(options.shaders.folders);
    python_rules_free(&options.python.rules);
    return status;
}

const struct command profile_command = {
    .id = COMMAND_PROFILE,
    .name = "profile",
    .operands = "[--] PROGRAM [ARGS]",
    .summary = "Run a program and record it",
    .examples = "  tutti profile ./app\n"
                "  tutti profile -t opencl -o run-%h-%p --stats clpeak --kernel-latency\n"
                "  tutti profile --start-after-frames 20 --limit-to-frames 5 vkcube\n"
                "  tutti profile --keep-last 10s --trigger 'step>200ms' python train.py\n"
                "  mpirun -n 64 tutti profile -o run/ ./solver\n"
                "  tutti profile --pid 4242 --duration 10s\n",
    .run = run_profile,
};

static int run_launch(struct arguments *arguments)
{
    struct error error;
    if (arguments->values[OPTION_PID]) {
        error_set(&error, "launch starts a program; `tutti profile --pid` samples a running one");
        return wrong_call(&error);
    }
    if (!capture_has_start_condition(arguments))
        replace_string(&arguments->values[OPTION_START_LATER], "true");
    return run_profile(arguments);
}

const struct command launch_command = {
    .id = COMMAND_PROFILE,
    .name = "launch",
    .operands = "[--] PROGRAM [ARGS]",
    .summary = "Run a program, ready for `tutti start` from another shell",
    .examples = "  tutti launch --session server python serve.py\n",
    .run = run_launch,
};
