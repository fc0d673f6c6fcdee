/* Stacks leave the probe as copies, which the recorder unwinds. */
#pragma once

#include <ucontext.h>

#include "probe/event.h"

/* Says how much stack the calling thread has. Without that, only a little of it is copied. */
void stack_note_size(size_t size);

/* The caller's. One for a channel belongs to its innermost open span. */
void stack_write(enum wire_stack_use use, uint16_t channel);
/* The same, from the caller of a function whose frame alone would fill the copy. False unless the
 * frame pointers that begin at `frame` soon lead to one. */
bool stack_write_above_large_frame(enum wire_stack_use use, uint16_t channel,
                                   const uint64_t *frame);
/* That of the code which a signal interrupted. */
void stack_write_sample(const ucontext_t *context, uint64_t weight);

/* Gives the ticks that stack_after_call needs, or 0 if calls of that use get no stacks. */
static inline uint64_t stack_before_call(enum wire_stack_use use)
{
    return settings.numbers[WIRE_FIRST_THRESHOLD + use] ? probe_ticks() : 0;
}

static inline bool stack_is_due(enum wire_stack_use use, uint64_t began)
{
    return began && probe_ticks() - began >= settings.numbers[WIRE_FIRST_THRESHOLD + use];
}

static inline void stack_after_call(enum wire_stack_use use, uint16_t channel, uint64_t began)
{
    if (stack_is_due(use, began))
        stack_write(use, channel);
}
