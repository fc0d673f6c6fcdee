/* The memory that one traced process shares with the recorder.
 *
 * The process creates it and sends it over the session's socket, so what it wrote outlives it.
 * Each thread owns a ring of records. Positions count bytes and never wrap; a record lies at its
 * position modulo the ring's size. A busy thread moves to a larger ring with a JUMP record.
 * The recorder trusts none of this memory. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/gate.h"
#include "wire/os_calls.h"
#include "wire/records.h"

/* Changes with any layout here or in records.h: a probe and a recorder must be of one build. */
#define WIRE_MAGIC UINT32_C(0x54575206)

enum {
    WIRE_RING_LIMIT = 16384,
    WIRE_FIRST_RING_SIZE = 16 << 10,
    WIRE_RING_GROWTH = 16,
    WIRE_LARGEST_RING_SIZE = 4 << 20,
    WIRE_SMALLEST_SEGMENT = 4 << 20,
    WIRE_LARGEST_SEGMENT = 512 << 20,
    WIRE_HELD_LIMIT = 62,
    WIRE_HELD_NAME_SIZE = 64,
};

/* wire_segment.capture is the recording switch and the capture's generation in one: it is odd
 * while recording, and grows with each change. */
#define WIRE_CAPTURE_ENDED 0 /* for good: the process runs on untraced */
#define WIRE_CAPTURE_FIRST 1

static inline _Bool wire_is_recording(uint32_t capture)
{
    return capture & 1;
}

/* The ranges that a thread opened during a pause, and that are still open. They lie just before
 * its first ring. When recording resumes, the thread writes them as clipped begins. */
struct wire_held {
    alignas(64) _Atomic uint32_t count;
    uint16_t channels[WIRE_HELD_LIMIT];
    alignas(64) char names[WIRE_HELD_LIMIT][WIRE_HELD_NAME_SIZE];
};

struct wire_ring {
    /* Written by the thread. */
    alignas(64) _Atomic uint64_t published;
    _Atomic uint64_t dropped;
    _Atomic uint32_t first_offset; /* of its first ring in the segment; 0 until that exists */
    uint64_t free_locks[WIRE_OS_LOCK_COUNT]; /* how often it took one without waiting */
    /* Written by the recorder, but for the futex. */
    alignas(64) _Atomic uint64_t consumed;
    _Atomic uint32_t writer_waits; /* a futex: set by the thread, cleared by the recorder */
};

struct wire_segment {
    alignas(64) _Atomic uint32_t capture;
    alignas(64) _Atomic uint32_t heartbeat; /* the recorder adds 1 each time that it looks */
    /* Both as the recorder sees them, and 0 until it does. */
    _Atomic int32_t recorder_pid, process_pid;
    _Atomic uint32_t ring_count;
    _Atomic uint32_t unloads; /* as a stack that was written now would count them */
    _Atomic uint32_t awaits_reading; /* a futex: the process's mappings are about to go */
    /* Events that had no ring to go to, also those of forks with no segment. */
    _Atomic uint64_t lost;
    alignas(64) struct wire_gate gate;
    alignas(4096) struct wire_ring rings[WIRE_RING_LIMIT];
};

_Static_assert(sizeof(struct wire_held) == 4096, "shared layout");
_Static_assert(sizeof(struct wire_ring) == 128, "shared layout");
_Static_assert(offsetof(struct wire_segment, rings) == 4096, "shared layout");
_Static_assert(sizeof(struct wire_segment) < WIRE_SMALLEST_SEGMENT, "room for rings");

enum wire_message_type {
    WIRE_HELLO = 1, /* carries a memfd, or a System V id; the text is the program's name */
    WIRE_DOORBELL, /* a ring is filling up */
    WIRE_UNHOOKABLE, /* the text is the path of a program about to run; detail: a hook_barrier */
    WIRE_UNATTACHED, /* the text is the name of a program with no segment; detail: an errno */
    WIRE_GOODBYE, /* a probe that joined late has left */
    WIRE_PYTHON_MODULE, /* the text names a file that may hold Python; detail: the probe is in it */
    WIRE_LEFT_OUT, /* its rank is not to be recorded */
};

/* WIRE_PYTHON_MODULE goes to a socket of its own, whose path is longer by this. */
#define WIRE_SIDE_SUFFIX ".py"

/* A datagram to the recorder, whose credentials name the process. */
struct wire_message {
    uint32_t magic, type;
    uint64_t ticks;
    int32_t shm_id; /* -1 with a memfd */
    int32_t detail;
    struct wire_rank rank; /* of a hello: as its environment has it */
    char text[256];
};
