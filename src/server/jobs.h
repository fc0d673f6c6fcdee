/* Requests that may read a whole report are answered by a child process, while their connection
 * sleeps. So the timeline stays quick, their memory goes back at once, and cancelling is a kill. */
#pragma once

#include <poll.h>

#include "server/routes.h"

enum { MOST_JOBS = 16 };

struct job {
    struct MHD_Connection *connection; /* NULL in a free slot */
    char name[48]; /* the page's, to cancel it by */
    pid_t pid; /* 0 once it has ended */
    int socket, answer, exit_status;
    bool is_cancelled;
};

struct jobs {
    struct job slots[MOST_JOBS];
};

/* NULL, and the request is refused, if it cannot start. */
struct job *jobs_start(struct jobs *jobs, struct request *request, route_function *answer);
/* Once the connection is awake again: fills in the reply. */
void job_read_answer(const struct job *job, struct request *request);
/* Once the request is over. */
void job_release(struct job *job);

void jobs_cancel(struct jobs *jobs, const char *name);
/* Fills an entry for each slot, to learn of clients that leave. */
void jobs_watch(const struct jobs *jobs, struct pollfd watched[MOST_JOBS]);
/* Cancels the jobs whose clients have left, and wakes the connections of those that have ended. */
void jobs_tend(struct jobs *jobs, const struct pollfd watched[MOST_JOBS]);
void jobs_end_all(struct jobs *jobs);
