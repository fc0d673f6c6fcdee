#include "record/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { WITNESS_PATIENCE_MS = 10, ANSWER_PATIENCE_MS = 1000 };

static const int passed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

void signals_disguise(const char *name)
{
    prctl(PR_SET_NAME, name);
    char command[4096];
    int fd = open("/proc/self/cmdline", O_RDONLY);
    size_t size = 0;
    for (ssize_t got; fd >= 0 && (got = read(fd, command, sizeof command)) > 0;)
        size += (size_t)got;
    memset(program_invocation_name, 0, size);
    if (fd >= 0)
        close(fd);
}

static _Noreturn void run_witness(int recorder, const struct mailbox *mailbox)
{
    /* It must hold open neither the user's pipes nor the recorder's socket. */
    dup2(recorder, STDIN_FILENO);
    file_close_from(STDIN_FILENO + 1);
    signals_disguise("signal-witness");
    for (char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        struct timespec patience = {.tv_nsec = WITNESS_PATIENCE_MS * NS_PER_MS};
        char got_it = (char)(sigtimedwait(&asked, NULL, &patience) == number);
        if (write(STDIN_FILENO, &got_it, 1) != 1)
            break;
    }
    mailbox_remove_files(mailbox);
    _exit(0);
}

/* As a grandchild, so that the recorder's only descendants are the program's. */
static int start_witness(const struct mailbox *mailbox)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t middle = fork();
    if (middle == 0) {
        /* The first process of a container adopts all orphans, and would wait for this one. */
        if (getppid() != 1 && fork() == 0)
            run_witness(ends[1], mailbox);
        _exit(0);
    }
    close(ends[1]);
    if (middle > 0)
        waitpid(middle, NULL, 0);
    return ends[0];
}

void signals_take_over(struct signals *signals, const struct mailbox *mailbox)
{
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&taken, passed_signals[i]);
    sigaddset(&taken, SIGCHLD);
    sigset_t blocked = taken;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ); /* a file size limit is one more way for a write to fail */
    sigprocmask(SIG_BLOCK, &blocked, &signals->program_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->program_sigchld);
    signals->witness = start_witness(mailbox);
    signals->fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->program_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &signals->program_mask, NULL);
}

void signals_close(struct signals *signals)
{
    if (signals->witness >= 0)
        close(signals->witness);
    if (signals->fd >= 0)
        close(signals->fd);
}

static bool reached_whole_group(const struct signals *signals, const struct signalfd_siginfo *info)
{
    char number = (char)info->ssi_signo, got_it;
    struct pollfd answer = {.fd = signals->witness, .events = POLLIN};
    if (send(signals->witness, &number, 1, MSG_NOSIGNAL) == 1 &&
        poll(&answer, 1, ANSWER_PATIENCE_MS) == 1 && read(signals->witness, &got_it, 1) == 1)
        return got_it;
    return info->ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
}

bool signals_pass_on(struct signals *signals, pid_t program)
{
    bool asks_for_end = false;
    for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD)
            continue;
        if (program && ((pid_t)info.ssi_pid != program || getppid() > 1) &&
            !(reached_whole_group(signals, &info) && getpgid(program) == getpgrp()))
            /* One from the program was meant for its parent, whose place the recorder has taken. */
            kill((pid_t)info.ssi_pid == program ? getppid() : program, number);
        asks_for_end |=
            number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    }
    signals->was_asked_to_end |= asks_for_end;
    return asks_for_end;
}
