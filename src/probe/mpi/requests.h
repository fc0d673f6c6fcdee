/* What a call has begun and a later one completes. */
#pragma once

#include "probe/mpi/communicators.h"

struct request {
    const char *name; /* of the function that made it */
    struct route route; /* of a collective, only the communicator */
    int64_t sequence, bytes;
    uint64_t began; /* 0 while a persistent one is at rest */
    bool is_collective, is_persistent, is_wildcard;
};

/* Keeps a copy. */
void request_keep(word handle, const struct request *request);
/* NULL if it is not known. Only the thread that has the handle may use it. */
struct request *request_find(word handle);

void collective_describe(const struct request *part, struct probe_args *args);
/* Adds what the status tells of a receive, and numbers it if that had to wait. */
void receive_complete(struct request *receive, const void *status, bool repeats_route,
                      struct probe_args *args);

/* Calls that only look, and find nothing, leave no event. A tight run of them counts as waiting,
 * and becomes part of the call that finds something. */
void polling_begin(void);
void polling_found_nothing(void);
void polling_succeed(struct mpi_call *call);
void polling_interrupt(void);
