/* When a thread may have waited for another, though no link says so. */
#pragma once

#include "analysis/path/graph.h"

#define LONG_SILENCE (200 * NS_PER_US)

/* What another thread can have done to end one. */
enum signal_type {
    SIGNAL_SENT = 1 << 0,
    SIGNAL_ENDED = 1 << 1,
    SIGNAL_PAUSED = 1 << 2,
    SIGNAL_RAN_HERE = 1 << 3, /* in the same process */
    SIGNAL_RAN_ELSEWHERE = 1 << 4,
};

struct silence {
    struct interval time;
    uint32_t thread, node;
    unsigned ended_by; /* signal types */
};

struct silences {
    struct silence *items;
    size_t count, capacity;
};

struct silences silences_find(struct graph *graph);
