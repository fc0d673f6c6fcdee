/* Fast hashes for tables in memory. */
#pragma once

#include "base/macros.h"

static inline uint64_t hash_mix(uint64_t state, uint64_t part)
{
    __uint128_t product = (__uint128_t)(state ^ part ^ 0x2545f4914f6cdd1dU) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t state, const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t part;
    for (; size >= sizeof part; at += sizeof part, size -= sizeof part) {
        memcpy(&part, at, sizeof part);
        state = hash_mix(state, part);
    }
    for (part = size; size; size--)
        part = part << 8 | (uint8_t)at[size - 1];
    return hash_mix(state, part);
}
