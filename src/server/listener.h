#pragma once

#include "base/error.h"

enum { USUAL_PORT = 7700, PORT_USUAL_OR_FREE = -1 };

struct listener {
    int fd, port;
    bool is_loopback, is_everywhere;
};

/* Port 0 is any that is free. */
bool listener_open(struct listener *listener, const char *host, int port, struct error *error);
