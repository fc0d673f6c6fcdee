/* CUPTI's sampling of one context. It goes on without a break, so kernels still run side by side.
 * The calls that give a number give 0 or a subject of WIRE_CUDA_SAMPLING_FAILED. */
#pragma once

#include "probe/cuda/cupti.h"

struct pc_sampler;

/* NULL if there is no memory. One that has stopped can be started again, on any context. */
struct pc_sampler *pc_sampler_create(void);
uint32_t pc_sampler_start(struct pc_sampler *sampler, void *context);

/* These two write to the wire, and only one thread at a time may be in either. */
uint32_t pc_sampler_drain(struct pc_sampler *sampler);
void pc_sampler_stop(struct pc_sampler *sampler);
