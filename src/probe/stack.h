/* Stacks leave the probe as copies, which the recorder unwinds. */
#pragma once

#include <ucontext.h>

#include "probe/event.h"

/* Says how much stack the calling thread has. Without that, only a little of it is copied. */
void stack_note_size(size_t size);

/* The caller's. One for a channel belongs to its innermost open span. */
void stack_write(enum wire_stack_use use, uint16_t channel);
/* That of the code which a signal interrupted. */
void stack_write_sample(const ucontext_t *context, uint64_t weight);

/* Gives the ticks that stack_after_call needs, or 0 if calls of that use get no stacks. */
static inline uint64_t stack_before_call(enum wire_stack_use use)
{
    return settings.numbers[WIRE_FIRST_THRESHOLD + use] ? probe_ticks() : 0;
}

static inline void stack_after_call(enum wire_stack_use use, uint16_t channel, uint64_t began)
{
    if (began && probe_ticks() - began >= settings.numbers[WIRE_FIRST_THRESHOLD + use])
        stack_write(use, channel);
}
