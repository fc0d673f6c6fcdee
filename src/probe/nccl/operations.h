/* NCCL's communicators, and the collectives and messages that are queued on them. */
#pragma once

#include "probe/containers.h"
#include "probe/event.h"
#include "probe/nccl/abi.h"

struct nccl_communicator {
    uint32_t number; /* 0 until it is known which one it is */
    int64_t id;
    int rank, size; /* the size is 0 if it is not known */
    struct lock lock;
    int64_t collectives;
    struct handle_map messages; /* how many so far, by peer and direction */
};

void nccl_introduce(struct nccl_communicator *communicator, uint64_t hash, const char *name,
                    int rank, int size);
/* Both give the operation's number. */
uint64_t nccl_queue_collective(struct nccl_communicator *communicator,
                               const struct nccl_event *event);
uint64_t nccl_queue_message(struct nccl_communicator *communicator, const struct nccl_event *event);
