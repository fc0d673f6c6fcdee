/* Signals that are meant for the program reach it exactly once, and do not end the recorder.
 *
 * The program shares the recorder's process group, so Ctrl-C and `kill -- -GROUP` reach it by
 * themselves, while a signal sent to the recorder alone has to be passed on. Nothing in a signal
 * tells the two apart; so a small witness process in the group says whether it got one too.
 * The witness also removes the socket's folder if the recorder is killed. */
#pragma once

#include <signal.h>

#include "record/mailbox.h"

struct signals {
    int fd; /* readable when one is pending */
    int witness; /* a socket to it, or -1 */
    bool was_asked_to_end;
    sigset_t program_mask;
    struct sigaction program_sigchld;
};

/* Call before starting the program, and before becoming a subreaper. */
void signals_take_over(struct signals *signals, const struct mailbox *mailbox);
/* In the program's process: undoes that. */
void signals_restore(const struct signals *signals);
void signals_close(struct signals *signals);

/* For a fork that `pkill tutti` must not find. It erases the command line. */
void signals_disguise(const char *name);

/* Handles those that are pending. `program` is 0 once it has ended.
 * True if one of them asks for an end. */
bool signals_pass_on(struct signals *signals, pid_t program);
