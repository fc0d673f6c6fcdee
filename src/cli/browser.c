#include "cli/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* $BROWSER is a list of commands between colons, in which %s stands for the address. */
static char *opening_script(void)
{
    const char *list = getenv("BROWSER");
    if (!list || !*list)
        return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ? xstrdup("xdg-open \"$1\"") : NULL;
    if (access(list, X_OK) == 0)
        return xstrdup("\"$BROWSER\" \"$1\"");
    int size = (int)strcspn(list, ":");
    const char *slot = memmem(list, (size_t)size, "%s", 2);
    return slot ? xformat("%.*s\"$1\"%.*s", (int)(slot - list), list, (int)(list + size - slot - 2),
                          slot + 2)
                : xformat("%.*s \"$1\"", size, list);
}

static void run_detached(const char *script, const char *address)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setsid();
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    if (fork() == 0)
        execl("/bin/sh", "sh", "-c", script, "sh", address, (char *)NULL);
    _exit(EXIT_SUCCESS);
}

bool browser_open(const char *address)
{
    char *script = opening_script();
    pid_t pid = script ? fork() : -1;
    if (pid == 0)
        run_detached(script, address);
    free(script);
    return pid > 0 && waitpid(pid, NULL, 0) == pid;
}
