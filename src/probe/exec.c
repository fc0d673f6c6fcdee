/* Follows exec and spawn: each hook restores our variables if the program dropped them, and tells
 * the recorder of a program that cannot be hooked. They may run in a vfork child, so they use
 * only the stack, and touch no ring. */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/executable.h"
#include "probe/session.h"

#define HOOKED(X) X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)

#define DECLARE_NEXT(name) static __typeof__(name) *next_##name;
HOOKED(DECLARE_NEXT)

/* At load time, since dlsym allocates. A hook that runs even earlier comes here itself. */
__attribute__((constructor)) static void find_next_functions(void)
{
    static _Atomic bool found;
    if (found)
        return;
    KEEP_ERRNO;
#define FIND_NEXT(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    HOOKED(FIND_NEXT)
    found = true;
}

static size_t space_needed(char *const *environment)
{
    find_next_functions();
    session_load_settings();
    return settings.options ? wire_space_needed(&settings.environment, environment) : 0;
}

/* Points `environment` at a completed copy, which lasts to the end of the enclosing block. */
#define RESTORE_VARIABLES(environment) \
    size_t space_size = space_needed(environment); \
    char *space[space_size + 1]; \
    if (space_size) \
    (environment) = wire_complete(&settings.environment, environment, space)

static void check_hookable(const char *path)
{
    KEEP_ERRNO;
    enum hook_barrier barrier = settings.options && path ? executable_barrier(path) : BARRIER_NONE;
    if (barrier != BARRIER_NONE)
        session_send(WIRE_UNHOOKABLE, (int)barrier, path);
}

static NOINLINE void check_hookable_on_path(const char *name)
{
    KEEP_ERRNO;
    char path[PATH_MAX];
    if (settings.options && name && executable_find(name, wire_lookup(environ, "PATH"), path))
        check_hookable(path);
}

static int run_file(const char *path, char *const arguments[], char *const environment[])
{
    RESTORE_VARIABLES(environment);
    check_hookable(path);
    return next_execve(path, arguments, environment);
}

static int run_from_path(const char *name, char *const arguments[], char *const environment[])
{
    RESTORE_VARIABLES(environment);
    check_hookable_on_path(name);
    return next_execvpe(name, arguments, environment);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return run_file(path, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return run_file(path, arguments, environ);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return run_from_path(name, arguments, environment);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return run_from_path(name, arguments, environ);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    RESTORE_VARIABLES(environment);
    return next_fexecve(fd, arguments, environment);
}

EXPORTED int execveat(int folder, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    RESTORE_VARIABLES(environment);
    const char *volatile given = path; /* libc declares that it is never NULL */
    if (given && (folder == AT_FDCWD || *given == '/'))
        check_hookable(path);
    return (int)syscall(SYS_execveat, folder, path, arguments, environment, flags);
}

enum list_form { LIST_FILE, LIST_FILE_WITH_ENVIRONMENT, LIST_FROM_PATH };

static int run_listed(enum list_form form, const char *name, const char *first, va_list rest)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    if (form == LIST_FROM_PATH)
        return run_from_path(name, arguments, environ);
    return run_file(name, arguments, form == LIST_FILE ? environ : va_arg(rest, char *const *));
}

#define LISTED_EXEC(function, form) \
    EXPORTED int function(const char *name, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        int result = run_listed(form, name, first, rest); \
        va_end(rest); \
        return result; \
    }

LISTED_EXEC(execl, LIST_FILE)
LISTED_EXEC(execle, LIST_FILE_WITH_ENVIRONMENT)
LISTED_EXEC(execlp, LIST_FROM_PATH)

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const arguments[],
                         char *const environment[])
{
    RESTORE_VARIABLES(environment);
    check_hookable(path);
    return next_posix_spawn(pid, path, actions, attributes, arguments, environment);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    RESTORE_VARIABLES(environment);
    check_hookable_on_path(name);
    return next_posix_spawnp(pid, name, actions, attributes, arguments, environment);
}

/* system and popen spawn their shell from inside libc, out of reach. If the environment lacks our
 * variables, the command exports them itself, which reaches all that the shell runs. */
static size_t exports_size(const char *command)
{
    size_t size = command && space_needed(environ) ? strlen(command) + 1 : 0;
    for (size_t i = 0; size && i < settings.environment.count; i++)
        size += 3 * strlen(settings.environment.variables[i].name) +
                4 * strlen(settings.environment.variables[i].value) +
                sizeof "export =\"${:+$:}\"'';";
    return size;
}

static const char *with_exports(const char *command, char *out)
{
    char *at = out;
    for (size_t i = 0; i < settings.environment.count; i++) {
        const struct wire_variable *variable = &settings.environment.variables[i];
        const char *name = variable->name;
        if (wire_is_satisfied(variable, wire_lookup(environ, name)))
            continue;
        const char separator[] = {wire_separator(variable), '\0'};
        const char *const words[] = {"export ", name, "=\"${",   name,
                                     ":+$",     name, separator, "}\"'"};
        for (size_t k = 0; k < COUNT_OF(words); k++)
            at = stpcpy(at, words[k]);
        for (const char *c = variable->value; *c; c++)
            at = *c == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, c, 1);
        at = stpcpy(at, "';");
    }
    stpcpy(at, command);
    return out;
}

EXPORTED int system(const char *command)
{
    find_next_functions();
    size_t size = exports_size(command);
    char space[size + 1];
    return next_system(size ? with_exports(command, space) : command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    find_next_functions();
    size_t size = exports_size(command);
    char space[size + 1];
    return next_popen(size ? with_exports(command, space) : command, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
