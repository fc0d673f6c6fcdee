/* PC samples on their way to the wire. Only one thread at a time may call these. */
#pragma once

#include "probe/event.h"
#include "wire/cuda.h"

struct pc_sample {
    uint32_t device, period;
    const char *function; /* it must last until the flush; NULL for the driver's own kernels */
    const char *file, *reason; /* shorter than PATH_MAX and than 256 */
    uint64_t offset;
    uint32_t line, count;
};

void pc_batch_add(const struct pc_sample *sample);
void pc_batch_flush(void);
