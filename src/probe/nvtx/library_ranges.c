#include "probe/nvtx/library_ranges.h"

#include "probe/stack.h"

static GUEST_THREAD_LOCAL uint64_t began[8];
static GUEST_THREAD_LOCAL size_t depth;

void library_range_began(uint16_t channel)
{
    if (wire_source_of_domain(channel_domain(channel)) != WIRE_SOURCE_NVTX &&
        depth++ < COUNT_OF(began))
        began[depth - 1] = probe_ticks();
}

void library_range_ends(uint16_t channel, const uint64_t *frame)
{
    const enum wire_stack_use use = WIRE_STACK_OF_LIBRARY_CALL;
    enum wire_source source = wire_source_of_domain(channel_domain(channel));
    if (source == WIRE_SOURCE_NVTX || !depth)
        return;
    depth--;
    /* A deeper call is no longer than the last that was timed, and the recorder checks again. */
    if (!stack_is_due(use, began[MIN(depth, COUNT_OF(began) - 1)]))
        return;
    /* Each function of cuDNN 9 keeps a buffer of 64 KiB on the stack. */
    if (source != WIRE_SOURCE_DNN || !stack_write_above_large_frame(use, channel, frame))
        stack_write(use, channel);
}
