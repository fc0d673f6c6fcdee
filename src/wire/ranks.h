/* What the ranks of a job work out alike, each by itself. */
#pragma once

#include <stdint.h>

/* A positive number below 2^53 that stands for the pair: a collective's group from its
 * communicator and sequence, or a communicator from its parent and what tells it apart there. */
static inline int64_t ranks_combine(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first * 0x9e3779b97f4a7c15 ^ first >> 29) + second;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (int64_t)(mixed >> 12) + 1;
}
