#include "sim/start.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/executable.h"

static volatile pid_t child;

char *installed_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path =
        xformat("%.*s/../%s", self ? (int)(strrchr(self, '/') - self) : 0, self ? self : "", name);
    char *resolved = realpath(path, NULL);
    free(self);
    free(resolved ? path : NULL);
    return resolved ? resolved : path;
}

/* The terminal sends its own signals to the child too. Either way, what was dumped is kept. */
static void pass_on(int number, siginfo_t *details, void *context)
{
    (void)context;
    if (child > 0 && details->si_code != SI_KERNEL)
        kill(child, number);
}

static int run_to_end(const char *path, char *const *arguments, struct error *error)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    struct sigaction before[COUNT_OF(signals)];
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(
                signals[i],
                &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    int status = -1, failure = posix_spawn(&pid, path, NULL, NULL, arguments, environ);
    child = failure ? 0 : pid;
    if (failure || waitpid(pid, &status, 0) < 0)
        error_set(error, "cannot run %s: %s", arguments[0], strerror(failure ? failure : errno));
    child = 0;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return status;
}

static bool names_architecture(char *const *flags)
{
    for (; *flags; flags++)
        if (strstr(*flags, "-arch") || strstr(*flags, "-gencode"))
            return true;
    return false;
}

bool sim_compile(const struct sim_request *request, const char *source, char *const *flags,
                 const char *program, struct error *error)
{
    char compiler[PATH_MAX];
    const char *path = getenv("PATH"),
               *home = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH");
    char *search =
        xformat("%s:%s/bin:/usr/local/cuda/bin", path ? path : "/usr/bin", home ? home : "/usr");
    bool is_found = executable_find("nvcc", search, compiler);
    free(search);
    if (access(source, R_OK) != 0)
        return fail(error, "cannot read %s: %s", source, strerror(errno));
    if (!is_found)
        return fail(
            error, "cannot compile %s: nvcc is not on PATH, nor under CUDA_HOME or /usr/local/cuda",
            source);
    char *include = installed_path("include");
    char *architecture = xformat("-arch=sm_%d", (int)request->chip.architecture);
    const char *const usual[] = {compiler, "-cudart", "shared", "-lineinfo", "-g",   "-O2",
                                 "-I",     include,   "-o",     program,     source, architecture};
    VEC(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(usual) - names_architecture(flags); i++)
        *vec_push(&words) = usual[i];
    do
        *vec_push(&words) = *flags;
    while (*flags++);
    int status = run_to_end(compiler, (char *const *)words.items, error);
    vec_free(&words);
    free(include);
    free(architecture);
    return status == 0 || (status > 0 && fail(error, "nvcc could not compile %s", source));
}

static void put_first(const char *variable, const char *value)
{
    const char *before = getenv(variable);
    char *joined = xformat("%s%s%s", value, before && *before ? ":" : "", before ? before : "");
    setenv(variable, joined, true);
    free(joined);
}

static void set_or_unset(const char *variable, const char *value)
{
    if (value)
        setenv(variable, value, true);
    else
        unsetenv(variable);
}

int sim_run(const struct sim_request *request, const char *program, char *const *arguments,
            const char *dump_folder, struct error *error)
{
    /* Preloading beats a program's own search path. The loader splits that list at spaces. */
    static const char *const stand_ins[] = {"libcuda.so.1", "libcudart.so.12", "libcudart.so.13"};
    char *folder = installed_path("lib/tutti/sim"), *dump = realpath(dump_folder, NULL);
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        char *path = xformat("%s/%s", folder, stand_ins[i]);
        put_first("LD_PRELOAD", strchr(folder, ' ') ? stand_ins[i] : path);
        free(path);
    }
    put_first("LD_LIBRARY_PATH", folder);
    for (size_t i = 0; i < SETTINGS; i++)
        buffer_format(&text, "%lld ", (long long)request->settings[i]);
    set_or_unset(SIM_NUMBERS, buffer_text(&text));
    set_or_unset(SIM_FOLDER, dump);
    set_or_unset(SIM_CHIP, request->chip_text);
    set_or_unset(SIM_KERNELS, request->kernels);
    set_or_unset(SIM_CORES, request->cores);
    vec_free(&text);
    free(folder);
    free(dump);
    return run_to_end(program, arguments, error);
}
