#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/sim_options.h"
#include "cli/sim_summary.h"
#include "record/launch.h"
#include "sim/output/output.h"
#include "sim/preflight.h"

struct folders {
    char *top, *dump, *simulator;
};

static bool make_folders(char *path, struct error *error)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || fail(error, "cannot create %s: %s", path, strerror(errno));
}

static bool create_folders(struct folders *folders, const char *parent, int64_t origin,
                           struct error *error)
{
    char stamp[32], letters[17] = "";
    struct tm local;
    strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S",
             localtime_r(&(time_t){origin / 1000000000}, &local));
    if (getrandom(letters, sizeof letters - 1, 0) < 0)
        memcpy(letters, &origin, sizeof origin);
    for (size_t i = 0; i + 1 < sizeof letters; i++)
        letters[i] = (char)('A' + (uint8_t)letters[i] % 26);
    folders->top =
        xformat("%s%sOPPROF_%s_%s", parent,
                !*parent || parent[strlen(parent) - 1] == '/' ? "" : "/", stamp, letters);
    folders->dump = xformat("%s/dump", folders->top);
    folders->simulator = xformat("%s/simulator", folders->top);
    return make_folders(folders->dump, error) && make_folders(folders->simulator, error);
}

static bool compile(struct arguments *arguments, const struct sim_request *request,
                    const struct folders *folders, struct launch *launch, struct error *error)
{
    const char *source = arguments->operands.items[0], *slash = strrchr(source, '/');
    const char *name = slash ? slash + 1 : source;
    char *rest = arguments->values[OPTION_NVCC_FLAGS];
    VEC(char *) flags = {0};
    for (char *flag; (flag = strsep(&rest, " "));)
        if (*flag)
            *vec_push(&flags) = flag;
    *vec_push(&flags) = NULL;
    snprintf(launch->path, sizeof launch->path, "%s/%.*s.bin", folders->dump, (int)strlen(name) - 3,
             name);
    bool is_compiled = sim_compile(request, source, flags.items, launch->path, error);
    vec_free(&flags);
    return is_compiled;
}

static bool prepare(struct arguments *arguments, const struct sim_request *request,
                    const struct folders *folders, struct launch *launch, struct error *error)
{
    const char *name = arguments->operands.items[0], *extension = strrchr(name, '.');
    char *stand_in = installed_path("lib/tutti/sim/libtutti-sim.so");
    struct buffer missing = {0};
    bool is_ready =
        (access(stand_in, R_OK) == 0 || fail(error, "cannot find the simulator at %s", stand_in)) &&
        (extension && strcmp(extension, ".cu") == 0
             ? compile(arguments, request, folders, launch, error)
             : launch_find_program(launch, name, error)) &&
        preflight_check(launch->path, stand_in, &missing, error);
    if (is_ready && missing.count)
        say("warning: the simulator does not support %s; the program ends if it needs that",
            buffer_text(&missing));
    vec_free(&missing);
    free(stand_in);
    return is_ready;
}

/* False if the simulator met an error. */
static bool say_notes(const struct run *run, const struct sim_request *request)
{
    size_t launches = 0, timed = 0;
    bool is_clean = true;
    vec_each (process, &run->processes) {
        vec_each (note, &process->notes) {
            say("%s: %s", note->is_error ? "error" : "warning", note->message);
            is_clean &= !note->is_error;
        }
        vec_each (work, &process->works) {
            launches += work->is.form == WORK_KERNEL;
            timed += work->is.is_timed;
        }
    }
    if (is_clean && !launches)
        say("warning: the program launched no kernel on the simulator");
    else if (is_clean && !timed && request->settings[SETTING_COUNT])
        say("warning: --kernel-name and --launch-skip chose none of the %zu launches; "
            "`tutti stats` lists their kernels",
            launches);
    if (timed && request->settings[SETTING_SAMPLE_ONLY])
        say("note: with --skip-results, the timed kernels' results are incomplete");
    return is_clean;
}

static int finish(struct run *run, const struct sim_request *request, const struct folders *folders,
                  bool is_quiet)
{
    struct error error;
    char *path = xformat("%s/visualize_data.bin", folders->simulator);
    run_read(run, folders->dump);
    struct store *store = write_simulated_report(run, path, &error) &&
                                  write_core_tables(run, folders->simulator, &error) &&
                                  write_pipeline_traces(run, folders->simulator, &error)
                              ? report_open(path, &error)
                              : NULL;
    if (store && !is_quiet)
        sim_summary_print(store);
    int status = say_notes(run, request) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!store)
        status = failed(&error);
    else if (!is_quiet)
        say("wrote %s for a simulated %s; `tutti view` opens it", folders->top, run->chip.name);
    store_close(store);
    run_free(run);
    free(path);
    return status;
}

static int simulate(struct arguments *arguments, const struct sim_request *request)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    struct run run = {request->chip, .origin = clock_ns(CLOCK_REALTIME)};
    struct folders folders = {0};
    struct launch launch = {0};
    struct buffer command = {0};
    struct error error;
    vec_each (word, &arguments->operands) {
        buffer_add_text(&command, command.count ? " " : "");
        text_add_shell_word(&command, *word);
    }
    run.command = buffer_text(&command);
    int ending =
        create_folders(&folders, output ? output : "", run.origin, &error) &&
                prepare(arguments, request, &folders, &launch, &error)
            ? sim_run(request, launch.path, arguments->operands.items, folders.dump, &error)
            : -1;
    int status = ending < 0
                     ? failed(&error)
                     : finish(&run, request, &folders, arguments_flag(arguments, OPTION_QUIET));
    if (ending < 0) {
        rmdir(folders.dump);
        rmdir(folders.simulator);
        rmdir(folders.top);
    } else if (WIFSIGNALED(ending)) {
        say("the program ended on a signal: %s", strsignal(WTERMSIG(ending)));
        status = 128 + WTERMSIG(ending);
    } else if (WEXITSTATUS(ending)) {
        status = WEXITSTATUS(ending);
    }
    vec_free(&command);
    free(folders.top);
    free(folders.dump);
    free(folders.simulator);
    return status;
}

static int run_sim(struct arguments *arguments)
{
    struct sim_request request;
    struct error error;
    if (!sim_options_read(arguments, &request, &error))
        return wrong_call(&error);
    if (arguments_flag(arguments, OPTION_PRINT_CHIP))
        return fputs(request.chip_text, stdout) < 0;
    if (arguments->operands.count)
        return simulate(arguments, &request);
    error_set(&error, "sim needs a CUDA program, or a .cu file to compile");
    return wrong_call(&error);
}

const struct command sim_command = {
    .id = COMMAND_SIM,
    .name = "sim",
    .operands = "PROGRAM | FILE.cu [ARGUMENT...]",
    .summary = "Run a CUDA program on a simulated GPU, and show where its cycles go",
    .examples = "  tutti sim kernel.cu\n"
                "  nvcc -cudart shared -lineinfo -o app app.cu && tutti sim --output runs ./app\n"
                "  tutti sim --chip h100 --kernel-name 'gemm*' --launch-count 1 ./app 1024\n",
    .run = run_sim,
};
