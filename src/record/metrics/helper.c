#include "record/metrics/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { RECORDER_FD = 3 };

static void leave_the_recorder(int fd, const char *name)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    setsid();
    prctl(PR_SET_NAME, name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        signal(endings[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* It must hold open none of the user's pipes. */
    dup2(fd, RECORDER_FD);
    file_close_from(RECORDER_FD + 1);
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = 0; standard < RECORDER_FD; standard++)
        dup2(nothing, standard);
}

bool helper_start(struct helper *helper, const char *name, void (*run)(const void *context),
                  const void *context, struct error *error)
{
    int ends[2];
    *helper = (struct helper){.fd = -1, .has_ended = true};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %s", strerror(errno));
    /* A child that will send no signal is unseen by the recorder's wait for the program's family.
     * The C library does not know of it, though, so the work is for a child of its own. */
    pid_t leader = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (leader == 0) {
        leave_the_recorder(ends[1], name);
        if (fork() == 0)
            run(context);
        close(RECORDER_FD);
        wait(NULL);
        _exit(0);
    }
    if (leader > 0)
        *helper = (struct helper){ends[0], leader};
    else
        error_set(error, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    if (leader < 0)
        close(ends[0]);
    return leader > 0;
}

bool helper_receive(struct helper *helper, struct message *message, int patience_ms)
{
    if (helper->has_ended || poll(&(struct pollfd){helper->fd, POLLIN}, 1, patience_ms) != 1)
        return false;
    helper->has_ended = recv(helper->fd, message, sizeof *message, 0) <= 0;
    return !helper->has_ended;
}

void helper_ask_to_end(const struct helper *helper)
{
    shutdown(helper->fd, SHUT_WR);
}

void helper_close(struct helper *helper)
{
    if (!helper->leader)
        return;
    if (!helper->has_ended)
        kill(-helper->leader, SIGKILL);
    close(helper->fd);
    waitpid(helper->leader, NULL, __WALL);
    *helper = (struct helper){.fd = -1, .has_ended = true};
}

void helper_send(const struct message *message)
{
    size_t size = message->type == MESSAGE_VALUES ? message->count * sizeof *message->values
                                                  : sizeof message->diagnostic;
    _Static_assert(sizeof message->diagnostic >= MAX(sizeof message->gpu, sizeof message->row),
                   "the largest of the rest");
    send(RECORDER_FD, message, offsetof(struct message, values) + size, MSG_NOSIGNAL);
}

void helper_diagnose(enum severity severity, const char *name, const char *format, ...)
{
    struct message message = {MESSAGE_DIAGNOSTIC, .diagnostic = {severity}};
    va_list arguments;
    va_start(arguments, format);
    char *text = xvformat(format, arguments);
    va_end(arguments);
    snprintf(message.diagnostic.name, sizeof message.diagnostic.name, "%s", name);
    error_set(&message.diagnostic.text, "%s", text);
    helper_send(&message);
    free(text);
}

void helper_refuse(const struct error *error)
{
    helper_send(&(struct message){MESSAGE_REFUSAL, .diagnostic.text = *error});
}

bool helper_is_asked_to_end(int64_t patience)
{
    struct timespec time = {patience / NS_PER_S, patience % NS_PER_S};
    return ppoll(&(struct pollfd){RECORDER_FD, POLLIN}, 1, patience < 0 ? NULL : &time, NULL) == 1;
}
