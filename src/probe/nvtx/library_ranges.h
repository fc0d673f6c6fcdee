/* Stacks for the ranges that cuBLAS and cuDNN put around their calls. Others are ignored. */
#pragma once

#include <stdint.h>

void library_range_began(uint16_t channel);
/* `frame` is that of the function which the library called. */
void library_range_ends(uint16_t channel, const uint64_t *frame);
