/* What sources tell of, so that a capture can begin and end exactly there. See wire/gate.h.
 * Unless a capture depends on it, each call costs a few loads. */
#pragma once

#include "probe/session.h"

/* Whether events are being recorded now. It may stay so for a moment after a capture's end. */
static inline bool gate_is_open(void)
{
    const struct wire_segment *segment = attachment ? attachment->segment : NULL;
    return !segment ||
           wire_is_recording(atomic_load_explicit(&segment->capture, memory_order_relaxed));
}

/* The program has begun to use a GPU's API, and so will submit work. */
void gate_note_device(void);
/* With 1 before pipelines are compiled, and -1 after. */
void gate_note_compiling(int change);
void gate_note_window(uint32_t x11_window);

/* Before a submit's call begins its span, and after all of its records are written. */
void gate_before_submit(void);
void gate_after_submit(void);
/* Once the frame that ended at those ticks is written, and before the next one is begun. */
void gate_next_frame(uint64_t ticks);

void gate_request_start(void);
void gate_request_stop(void);

/* A range can open a capture only if its name has this wire_range_prefix. */
extern uint64_t gate_range_prefix __attribute__((visibility("hidden")));

/* The name is padded with zeros. */
static ALWAYS_INLINE bool gate_may_watch(const void *name)
{
    return wire_range_prefix(name, sizeof gate_range_prefix) == gate_range_prefix;
}

/* Before the range is written. If this gives true, call gate_range_ended after its end. */
bool gate_range_begins(uint16_t channel, const char *name, size_t length);
void gate_range_ended(void);
