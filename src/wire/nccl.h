/* What NCCL's profiler plugin tells the recorder. */
#pragma once

#include "wire/records.h"

#define WIRE_NCCL_VARIABLE "NCCL_PROFILER_PLUGIN"

enum { WIRE_NCCL_CHANNELS = 64, WIRE_NCCL_SLOTS = 8 };

enum wire_nccl_news {
    WIRE_NCCL_COMMUNICATOR, /* name: its title */
    WIRE_NCCL_QUEUED, /* name: the function; arguments. `number`: its channels, at most */
    WIRE_NCCL_CHANNEL_BEGAN, /* `time`: the GPU's, or 0 */
    WIRE_NCCL_CHANNEL_ENDED,
    WIRE_NCCL_PHASE, /* name; arguments. `time`: the ticks when it began; `number`: the step */
    WIRE_NCCL_NEWS_COUNT,
};

struct wire_nccl {
    uint64_t operation; /* from 1 in each process */
    uint64_t time;
    uint32_t communicator; /* likewise */
    uint32_t number;
    uint16_t news, channel, is_send, unused;
};

_Static_assert(sizeof(struct wire_nccl) == 2 * WIRE_UNIT, "shared layout");
