/* The recorder's loop, for a program that it started and for a running process alike. Each pass is
 * intake_wait, intake_greet and intake_drain; between them, the caller decides when to stop. */
#pragma once

#include "record/destination.h"
#include "record/recording.h"
#include "record/signals.h"

struct intake {
    struct recording recording;
    struct mailbox mailbox; /* its fd is -1 where no probe will come */
    struct signals signals;
    struct destination destination;
    struct map processes; /* those with a probe, by pid */

    int epoll, nap_ms;
    int64_t horizon, checkpoint_period, next_checkpoint;
    int64_t end; /* nothing later is taken in, however late the recorder learns of it */
    unsigned checkpoints;
    bool has_read_all, failure_reported;
};

/* Opens the mailbox, with all that probes will look for there. */
bool intake_open_mailbox(struct intake *intake, struct error *error);
void intake_begin(struct intake *intake);
void intake_wake_on(struct intake *intake, int fd);

/* Sleeps for as long as the last pass allows. */
void intake_wait(struct intake *intake);
/* Takes in new processes, and lets go of ended ones. False if more may be waiting. */
bool intake_greet(struct intake *intake);
/* Takes in what the probes wrote, and what was watched from outside. */
void intake_drain(struct intake *intake);

/* Lets the processes that are left run on untraced. Gives the time of the end. */
int64_t intake_end(struct intake *intake);
