/* The probe's tie to the recorder: its settings, and this process's segment.
 * It keeps no descriptor, so the program may close them all. */
#pragma once

#include "base/clock.h"
#include "probe/guest.h"
#include "wire/environment.h"
#include "wire/segment.h"

/* Read from the environment, once or at each join, and inherited by forks. */
struct settings {
    unsigned options; /* 0 outside a recording */
    uint64_t numbers[WIRE_NUMBER_COUNT];
    const char *socket;
    struct wire_rank rank;
    struct wire_environment environment;
};

/* See gate.c. */
struct gate_state {
    _Atomic uint32_t ignored, plan_number; /* these two are also read without the lock */
    _Atomic bool is_locked;
    uint32_t phase;
    uint64_t count;
    struct wire_plan plan;
    _Atomic uint64_t started_range; /* the handle of one that opened a capture */
};

/* Lives in memory that a fork wipes, which is how a child knows to attach anew. */
struct attachment {
    _Atomic uint32_t epoch; /* unlike that of any ancestor; 0 until attached */
    _Atomic int state;
    _Atomic uint32_t threads_setting_up; /* their writers */
    struct wire_segment *segment; /* only its header: rings are mapped one by one */
    size_t segment_size;
    const struct frontier *_Atomic frontier;
    _Atomic bool has_new_stacks; /* of calls, since the recorder last read the mappings for them */
    struct gate_state gate;
    struct writer *_Atomic writers[WIRE_RING_LIMIT]; /* by ring */
};

extern struct settings settings __attribute__((visibility("hidden")));
extern struct attachment *attachment __attribute__((visibility("hidden")));

/* Safe to call at any time, also before the probe's constructor. */
void session_load_settings(void);
/* False if this process is not being recorded, or not yet. Signals must be blocked. */
bool session_attach(void);

/* For a probe that was loaded late: attaches to the recorder that the environment now names, and
 * parts from it again. Signals must be blocked. */
bool session_join(void);
void session_leave(void);

static inline bool session_traces(enum wire_source source)
{
    session_load_settings();
    return settings.options & WIRE_TRACES(source);
}

static inline uint64_t probe_ticks(void)
{
    return clock_ticks(settings.options & WIRE_USE_COUNTER);
}

/* Gives 0, or an errno. Only a doorbell does not wait for room in the socket. */
int session_send(enum wire_message_type type, int detail, const char *text);

/* For when the socket is out of reach. False also if there is no telling. */
bool session_recorder_has_died(void);

/* Counts an event that has no ring to go to, for this process or else for its nearest ancestor. */
void session_count_loss(void);
