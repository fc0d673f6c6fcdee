#include "merge/merge.h"

#include "analysis/job/verdict.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/new_report.h"

static bool merge_into(void *job, int fd, const char *path, struct error *error)
{
    struct error cause;
    return job_merge(job, fd, path, &cause) ||
           fail(error, "cannot write the report: %s", cause.message);
}

static int run_merge(struct arguments *arguments)
{
    char **operands = arguments->operands.items;
    size_t count = arguments->operands.count;
    struct gathering inputs;
    struct error error;
    if (!count) {
        error_set(&error, "merge needs a folder of reports, or the reports themselves");
        return wrong_call(&error);
    }
    if (!inputs_open(&inputs, operands, count, GATHER_AS_JOB, NULL, &error))
        return failed(&error);
    if (!inputs.job)
        inputs.job = job_create(
            &(struct job_file){inputs.paths.items[0], .store = inputs.all.items[0]}, 1, NULL);
    char *name =
        count > 1 || path_is_folder(operands[0]) ? inputs_name(operands, count) : xstrdup("merged");
    int status;
    struct store *store = new_report_write(
        arguments, name, &(struct report_maker){&inputs.paths, merge_into, inputs.job}, &status);
    if (store) {
        char *clocks = job_describe_clocks(inputs.job);
        say("%zu rank%s. %s", inputs.job->ranks.count, inputs.job->ranks.count == 1 ? "" : "s",
            clocks);
        free(clocks);
    }
    store_close(store);
    inputs_close(&inputs);
    free(name);
    return status;
}

const struct command merge_command = {
    .id = COMMAND_MERGE,
    .name = "merge",
    .operands = "FOLDER | FILE...",
    .summary = "Join the reports of a job's ranks into one, on one clock",
    .examples = "  tutti merge run/\n"
                "  tutti merge -o job rank-*.json.gz\n",
    .run = run_merge,
};
