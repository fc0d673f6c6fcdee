/* The probe's tie to the recorder: its settings, and this process's segment.
 * It keeps no descriptor, so the program may close them all. */
#pragma once

#include "base/clock.h"
#include "probe/guest.h"
#include "wire/environment.h"
#include "wire/segment.h"

/* Read once from the environment, and inherited by forks. */
struct settings {
    unsigned options; /* 0 outside a recording */
    const char *socket;
    struct wire_environment environment;
};

/* Lives in memory that a fork wipes, which is how a child knows to attach anew. */
struct attachment {
    _Atomic uint32_t epoch; /* unlike that of any ancestor; 0 until attached */
    _Atomic int state;
    struct wire_segment *segment;
    size_t segment_size;
    _Atomic uint64_t lost_before; /* while attaching failed */
    struct writer *_Atomic writers[WIRE_RING_LIMIT]; /* by ring */
};

extern struct settings settings;
extern struct attachment *attachment;

/* Safe to call at any time, also before the probe's constructor. */
void session_load_settings(void);
/* False if this process is not being recorded, or not yet. Signals must be blocked. */
bool session_attach(void);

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

/* The offset of that many zeroed bytes in the segment, or 0. An optional request leaves
 * a part of the segment for the threads to come. */
uint32_t session_reserve(size_t size, bool optional);
