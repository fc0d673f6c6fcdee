/* The process that passes the program's output on, and sends the recorder a copy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/console.h"

enum { RELAY_CHUNK = 65536 };

/* Each message to the recorder is this, and at most RELAY_CHUNK bytes of output. */
struct relay_header {
    uint64_t ticks;
    uint64_t dropped; /* bytes, since the last message */
    uint32_t stream;
    int32_t failure; /* the errno of a write that failed, or 0 */
};

struct relay_plan {
    int sources[CONSOLE_STREAM_COUNT]; /* pipes, or masters if `is_terminal`; -1 for none */
    int destination;
    bool is_terminal, uses_counter;
    bool drops; /* the copy, rather than waiting for a recorder that is far behind */
};

/* Gives a socket to it, or -1 with errno set. Once that is shut for writing, the relay sends what
 * was written until then and closes it. It runs on until its sources have no writers. */
int relay_start(const struct relay_plan *plan);
