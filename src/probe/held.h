/* Spans that begin during a pause. Their names are held, in case they are open when it ends. */
#pragma once

#include <limits.h>

#include "probe/gate.h"
#include "probe/short_text.h"
#include "probe/writer.h"

void held_add(struct writer *writer, uint16_t channel, const char *name, size_t length);
/* The innermost one of the channel. */
void held_remove(struct writer *writer, uint16_t channel);
/* Writes their begins. */
void held_resume(struct writer *writer);

/* The commonest case of each, with the count of skipped spans. They give the span's depth, or -1
 * in another case. */

static ALWAYS_INLINE int held_add_quickly(struct writer *writer, uint16_t channel, const char *name)
{
    struct channel_state *state = &writer->channels[channel];
    struct wire_held *held = writer->ring.held;
    size_t count = atomic_load_explicit(&held->count, memory_order_relaxed);
    uint32_t skipped = state->skipped;
    if (UNLIKELY(!state->declared || state->held != skipped || count >= WIRE_HELD_LIMIT ||
                 !copy_short_text(held->names[count], name) || gate_may_watch(held->names[count])))
        return -1;
    held->channels[count] = channel;
    atomic_store_explicit(&held->count, (uint32_t)count + 1, memory_order_release);
    state->held = state->skipped = skipped + 1;
    return (int)((state->inherited + state->depth + skipped) & INT_MAX);
}

static ALWAYS_INLINE int held_remove_quickly(struct writer *writer, uint16_t channel)
{
    struct channel_state *state = &writer->channels[channel];
    struct wire_held *held = writer->ring.held;
    uint32_t skipped = state->skipped, open = state->depth + skipped;
    uint32_t last = atomic_load_explicit(&held->count, memory_order_relaxed) - 1;
    if (UNLIKELY(last >= WIRE_HELD_LIMIT || held->channels[last] != channel ||
                 state->held != skipped || open == state->watched))
        return -1;
    atomic_store_explicit(&held->count, last, memory_order_relaxed);
    state->held = state->skipped = skipped - 1;
    return (int)((state->inherited + open - 1) & INT_MAX);
}
