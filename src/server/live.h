/* The user's running recordings, for the page: their states, orders to them, and their reports. */
#pragma once

#include "server/request.h"
#include "server/shelf.h"

struct live {
    bool is_enabled;
    VEC(struct known_session {
        struct session_reply *latest;
        bool has_ended; /* it stays, for its reports */
    }) sessions;
};

bool live_has_recordings(void);
/* False if the route is none of these. */
bool live_answer(struct live *live, struct shelf *shelf, struct request *request,
                 const char *route);
void live_free(struct live *live);
