/* Communicators, and the numbers that let ranks' calls be matched afterwards. Each rank works them
 * out alone: the probe sends no message of its own, so any ranks may go unrecorded. */
#pragma once

#include "probe/containers.h"
#include "probe/mpi/call.h"

enum { NO_PEER = -1, NO_SEQUENCE = -1 };

struct communicator {
    word handle;
    int64_t id;
    struct mpi_shape shape;
    _Atomic int64_t collectives;
    _Atomic int holders;
    _Atomic int wildcards; /* pending receives that may take any of several messages */
    _Atomic int *peers; /* by its own ranks: the job's + 2, or 0 if not yet asked for */
};

/* NULL for the null one, or without memory. It lasts until it is freed and no request holds it. */
struct communicator *communicator_find(word handle);
/* `made_by` is the group of the collective that made it, or 0. With a `shape` it is a duplicate,
 * and the library is not asked about it. */
struct communicator *communicator_add(word handle, int64_t made_by, const struct mpi_shape *shape);
void communicator_forget(word handle);
void communicator_release(struct communicator *communicator);

/* The job's own rank of a member, or of one of the other group if there are two. */
int communicator_peer(struct communicator *communicator, int rank);
/* So that no peer needs to be asked for after the communicator is freed. */
void communicator_learn_peers(struct communicator *communicator);

/* The messages that have one direction, peer, communicator and tag. MPI keeps their order. */
struct route {
    struct communicator *communicator;
    int peer, tag;
    bool is_send;
};

/* Gives the next message's number, and counts it if `step` is 1. */
int64_t route_number(const struct route *route, int step);
/* A numbered message will never come. */
void route_cancel(const struct route *route, int64_t sequence);
void route_describe(const struct route *route, int64_t sequence, struct probe_args *args);
