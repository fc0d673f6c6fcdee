#include "record/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/executable.h"
#include "base/memory.h"

#define LIBRARY_SOURCES \
    (1U << WIRE_SOURCE_BLAS | 1U << WIRE_SOURCE_DNN | 1U << WIRE_SOURCE_VIDEO | \
     1U << WIRE_SOURCE_OPENACC | 1U << WIRE_SOURCE_OPENMP)

char *launch_find_probe(unsigned sources, struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_set(error, "cannot find Tutti's own files through /proc/self/exe: %s",
                  strerror(errno));
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    char *expected = xformat("%s/../lib/tutti/libtutti-probe%s.so", self,
                             sources & LIBRARY_SOURCES         ? "-libraries"
                             : sources & 1U << WIRE_SOURCE_MPI ? "-mpi"
                                                               : "");
    char *probe = realpath(expected, NULL);
    if (!probe)
        error_set(error, "cannot find the probe at %s: %s", expected, strerror(errno));
    free(expected);
    free(self);
    return probe;
}

bool launch_find_program(struct launch *launch, const char *name, struct error *error)
{
    struct stat status;
    if (!*name || !executable_find(name, getenv("PATH"), launch->path)) {
        if (*name && stat(name, &status) == 0 && S_ISREG(status.st_mode))
            return fail(error, "cannot run %s: not found on PATH; did you mean ./%s?", name, name);
        return fail(error, "cannot run %s: not found on PATH", name);
    }
    if (stat(launch->path, &status) != 0 || access(launch->path, X_OK) != 0)
        return fail(error, "cannot run %s: %s", name, strerror(errno));
    return S_ISREG(status.st_mode) || fail(error, "cannot run %s: %s", name,
                                           strerror(S_ISDIR(status.st_mode) ? EISDIR : EACCES));
}

char **launch_environment(const struct wire_environment *variables)
{
    /* Those of an outer recording give way; lists are added to. */
    for (size_t i = 0; i < variables->count; i++)
        if (!variables->variables[i].separators)
            unsetenv(variables->variables[i].name);
    char **space = xcalloc(wire_space_needed(variables, environ), sizeof *space);
    return wire_complete(variables, environ, space);
}

static bool enter_folder(const char *folder)
{
    char here[PATH_MAX];
    return !folder ||
           (chdir(folder) == 0 && (!getcwd(here, sizeof here) || setenv("PWD", here, true) == 0));
}

static _Noreturn void run_child(const struct launch *launch, int channel, char *const *arguments,
                                const struct wire_environment *variables,
                                const struct signals *signals)
{
    char go;
    if (read(channel, &go, 1) != 1)
        _exit(1);
    bool is_in_folder = enter_folder(launch->folder);
    char **environment = launch_environment(variables);
    console_redirect(launch->console);
    signals_restore(signals);
    if (is_in_folder)
        execvpe(launch->path, arguments, environment);
    int failure = errno;
    _exit(write(channel, &failure, sizeof failure) == sizeof failure ? 126 : 127);
}

bool launch_fork(struct launch *launch, char *const *arguments,
                 const struct wire_environment *variables, const struct signals *signals,
                 struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start %s: %s", arguments[0], strerror(errno));
    launch->pid = fork();
    if (launch->pid == 0) {
        close(ends[0]);
        run_child(launch, ends[1], arguments, variables, signals);
    }
    if (launch->pid < 0) {
        error_set(error, "cannot start %s: %s", arguments[0], strerror(errno));
        close(ends[0]);
    }
    console_hand_over(launch->console);
    close(ends[1]);
    launch->channel = ends[0];
    return launch->pid > 0;
}

void launch_in_place(const struct launch *launch, char *const *arguments, struct error *error)
{
    if (enter_folder(launch->folder))
        execvp(launch->path, arguments);
    error_set(error, "cannot run %s: %s", launch->path, strerror(errno));
}

void launch_cancel(struct launch *launch)
{
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

bool launch_release(struct launch *launch, struct error *error)
{
    int failure = 0;
    if (send(launch->channel, "", 1, MSG_NOSIGNAL) == 1 &&
        read(launch->channel, &failure, sizeof failure) == sizeof failure) {
        launch_cancel(launch);
        return fail(error, "cannot run %s: %s", launch->path,
                    failure == ENOENT ? "its interpreter does not exist" : strerror(failure));
    }
    close(launch->channel);
    return true;
}
