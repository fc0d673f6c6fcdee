/* Requests that may read a whole report are answered by a child process, while their connection
 * sleeps. So the timeline stays quick, their memory goes back at once, and cancelling is a kill. */
#pragma once

#include <poll.h>

#include "server/routes.h"

enum { MOST_SCANS = 16 };

struct scan {
    struct MHD_Connection *connection; /* NULL in a free slot */
    char name[48]; /* the page's, to cancel it by */
    pid_t pid; /* 0 once it has ended */
    int socket, answer, exit_status;
    bool is_cancelled;
};

struct scans {
    struct scan slots[MOST_SCANS];
};

/* NULL, and the request is refused, if it cannot start. */
struct scan *scans_start(struct scans *scans, struct request *request, route_function *answer);
/* Once the connection is awake again: fills in the reply. */
void scan_read_answer(const struct scan *scan, struct request *request);
/* Once the request is over. */
void scan_release(struct scan *scan);

void scans_cancel(struct scans *scans, const char *name);
/* Fills an entry for each slot, to learn of clients that leave. */
void scans_watch(const struct scans *scans, struct pollfd watched[MOST_SCANS]);
/* Cancels the scans whose clients have left, and wakes the connections of those that have ended. */
void scans_tend(struct scans *scans, const struct pollfd watched[MOST_SCANS]);
void scans_end_all(struct scans *scans);
