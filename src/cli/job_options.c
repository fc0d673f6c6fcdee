#include "cli/job_options.h"

#include <sys/stat.h>
#include <unistd.h>

#include "record/launch.h"
#include "record/launchers.h"
#include "wire/ranks.h"

static bool read_ranks(const char *list, const struct record_options *options, struct error *error)
{
    const char *rest = list;
    int32_t first, last, lowest = INT32_MAX;
    while (ranks_take_stretch(&rest, &first, &last))
        lowest = MIN(lowest, first);
    if (*rest || rest == list)
        return fail(error, "--ranks takes a list such as 0,4-7, not '%s'", list);
    int64_t size = options->job.own.world_size;
    if (size && lowest >= size && !launchers_include(options->program))
        return fail(error, "--ranks %s names none of this job's %d ranks", list, (int)size);
    return true;
}

static bool tells_ranks_apart(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2) {
        const char *close = at[1] == 'q' ? strchr(at, '}') : NULL;
        static const char *const words[] = {"{RANK}",     "_WORLD_RANK}",   "PMI_RANK}",
                                            "PMIX_RANK}", "_PROCID}",       "_RANKID}",
                                            "TASK_RANK}", "NAMESPACE_RANK}"};
        for (size_t i = 0; close && i < COUNT_OF(words); i++)
            if (memmem(at, (size_t)(close + 1 - at), words[i], strlen(words[i])))
                return true;
        if (at[1] == 'r')
            return true;
    }
    return false;
}

/* Makes the folder, if that is what the output names. */
static bool make_folder(const char *output)
{
    if (!output || !*output || output[strlen(output) - 1] != '/')
        return false;
    if (!strchr(output, '%'))
        mkdir(output, 0777);
    return true;
}

/* No rank looks at what the others have written, so none waits for a shared folder's listing. */
static void name_after_rank(struct arguments *arguments, struct record_options *options)
{
    char **given = &arguments->values[OPTION_OUTPUT], *name;
    const char *job = options->job.name;
    size_t size = *given ? strlen(*given) : 0, extension = strlen(".tutti");
    if (!*given) {
        name = xformat("report%%n%s%s.rank%%r", *job ? "-" : "", job);
    } else if (make_folder(*given)) {
        name = xformat("%srank%%r", *given);
    } else if (tells_ranks_apart(*given)) {
        return;
    } else {
        size -=
            size >= extension && strcmp(*given + size - extension, ".tutti") == 0 ? extension : 0;
        name = xformat("%.*s.rank%%r", (int)size, *given);
    }
    free(*given);
    options->output = *given = name;
}

bool job_options_read(struct arguments *arguments, struct record_options *options,
                      struct error *error)
{
    struct job_options *job = &options->job;
    const char *list = arguments->values[OPTION_RANKS];
    bool is_launch = arguments->operands.count;
    job->own = is_launch ? ranks_recognise(environ) : WIRE_NO_RANK;
    if (list && strcmp(list, "all") != 0) {
        if (!read_ranks(list, options, error))
            return false;
        setenv(WIRE_RANKS_VARIABLE, job->recorded_ranks = list, true);
    }
    if (is_launch && !arguments->values[OPTION_TRACE] && launchers_suggest_mpi(options->program))
        options->sources |= 1U << WIRE_SOURCE_MPI;
    if (job->own.rank >= 0) {
        launchers_name_job(job->name, sizeof job->name);
        name_after_rank(arguments, options);
    } else if (make_folder(arguments->values[OPTION_OUTPUT])) {
        char *name = xformat("%sreport%%n", arguments->values[OPTION_OUTPUT]);
        free(arguments->values[OPTION_OUTPUT]);
        options->output = arguments->values[OPTION_OUTPUT] = name;
    }
    return true;
}

bool job_leaves_out(const struct record_options *options)
{
    const struct job_options *job = &options->job;
    return job->recorded_ranks && job->own.rank >= 0 &&
           !ranks_list_has(job->recorded_ranks, job->own.rank) &&
           !launchers_include(options->program);
}

void job_run_untraced(const struct record_options *options, struct error *error)
{
    struct launch launch = {.folder = options->folder};
    if (launch_find_program(&launch, options->program[0], error))
        launch_in_place(&launch, options->program, error);
}

bool job_has_other_speaker(const struct job_options *job)
{
    int32_t first, last, lowest = job->recorded_ranks ? INT32_MAX : 0;
    for (const char *list = job->recorded_ranks; list && ranks_take_stretch(&list, &first, &last);)
        lowest = MIN(lowest, first);
    bool is_node = job->recorded_ranks && !ranks_list_has(job->recorded_ranks, job->own.rank);
    return job->own.rank > (is_node ? 0 : lowest);
}
