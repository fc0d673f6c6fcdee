/* Buffered output that remembers its first failure, so writers need not check each write. */
#pragma once

#include "base/buffer.h"

struct output {
    int fd;
    int failure; /* an errno, or 0 */
    struct buffer pending;
};

void output_flush(struct output *output);

/* Call between items. False once writing has failed. */
static inline bool output_step(struct output *output)
{
    if (output->pending.count >= 64 * KIB)
        output_flush(output);
    return !output->failure;
}

/* A JSON number, or null for what JSON cannot hold. */
void output_json_real(struct buffer *out, double value);
