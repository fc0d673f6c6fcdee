/* Starts children in every way there is. Each child records one range with its way's name. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tutti.h>
#include <unistd.h>

#include "cases.h"

CASE(leaf)
{
    tutti_range_push(arguments[0]);
    tutti_range_pop();
}

static void reap(pid_t child)
{
    int status;
    MUST(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#define IN_CHILD(make_child, statement) \
    do { \
        pid_t child = (pid_t)(make_child); \
        if (child == 0) { \
            statement; \
            _exit(0); \
        } \
        reap(child); \
    } while (0)

#define WORDS(way) ((char *[]){self, "leaf", way, NULL})

/* With an environment that has lost all of our variables. */
CASE(every_way)
{
    char *self = realpath("/proc/self/exe", NULL), *none[] = {NULL}, *command;
    pid_t spawned;
    MUST(self);
    clearenv();
    IN_CHILD(fork(), execve(self, WORDS("execve"), none));
    IN_CHILD(fork(), execv(self, WORDS("execv")));
    IN_CHILD(fork(), execvp(self, WORDS("execvp")));
    IN_CHILD(fork(), execvpe(self, WORDS("execvpe"), none));
    IN_CHILD(fork(), execl(self, self, "leaf", "execl", NULL));
    IN_CHILD(fork(), execlp(self, self, "leaf", "execlp", NULL));
    IN_CHILD(fork(), execle(self, self, "leaf", "execle", NULL, none));
    IN_CHILD(fork(), fexecve(open(self, O_RDONLY), WORDS("fexecve"), none));
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    IN_CHILD(vfork(), execve(self, WORDS("vfork"), none));
    MUST(posix_spawn(&spawned, self, NULL, NULL, WORDS("posix_spawn"), none) == 0);
    reap(spawned);
    MUST(posix_spawnp(&spawned, self, NULL, NULL, WORDS("posix_spawnp"), NULL) == 0);
    reap(spawned);
    MUST(asprintf(&command, "'%s' leaf shell", self) > 0);
    MUST(system(command) == 0 && pclose(popen(command, "r")) == 0);
    free(command);
    free(self);
}

static void be_the_child(uint64_t parents_range)
{
    tutti_range_pop();
    tutti_range_end(parents_range);
    case_leaf((char *[]){"child"});
    IN_CHILD(fork(), case_leaf((char *[]){"grandchild"}));
}

CASE(generations)
{
    tutti_range_push("around the fork");
    uint64_t handle = tutti_range_start("started before");
    IN_CHILD(fork(), be_the_child(handle));
    /* This runs no fork handlers. */
    IN_CHILD(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), case_leaf((char *[]){"raw clone"}));
    tutti_range_end(handle);
    tutti_range_pop();
}

CASE(exec_in_range)
{
    char self[] = "/proc/self/exe";
    tutti_range_push("before exec");
    execv("/no/such/program", WORDS("never"));
    case_leaf((char *[]){"after a failed exec"});
    execv(self, WORDS("after exec"));
}

/* The child outlives its parent by that many milliseconds, within a range. */
CASE(orphan)
{
    pid_t child = fork();
    if (child == 0) {
        closefrom(0);
        setsid();
        tutti_range_push("orphan");
        usleep(1000 * (unsigned)atoi(arguments[0]));
        tutti_range_pop();
        _exit(0);
    }
    printf("%d\n", (int)child);
}

MAIN(LISTED(leaf), LISTED(every_way), LISTED(generations), LISTED(exec_in_range), LISTED(orphan))
