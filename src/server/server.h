/* The viewer's server. It has one thread: what is quick at any size is answered on the spot, and
 * the rest by child processes. */
#pragma once

#include "server/access.h"
#include "server/live.h"
#include "server/scans.h"

struct server {
    struct access access;
    struct shelf shelf;
    struct live live;
    struct scans scans;
    struct MHD_Daemon *daemon;
    int signals;
    bool is_stopped; /* by a signal */
};

/* Takes over the listening socket. From here on SIGINT, SIGTERM and SIGHUP stop the server. */
bool server_start(struct server *server, int listener, struct error *error);
/* Waits for something to do, for at most that long or with -1 for ever, and does it. */
void server_step(struct server *server, int timeout_ms);
void server_stop(struct server *server);
