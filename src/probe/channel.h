/* A channel is a stack of spans that each thread has: an annotation domain, or an API. */
#pragma once

#include "probe/session.h"

enum {
    CHANNEL_ANNOTATIONS,
    CHANNEL_OPENCL,
    CHANNEL_BLAS,
    CHANNEL_DNN,
    CHANNEL_PYTHON,
    CHANNEL_CUDA,
    CHANNEL_CUDA_DRIVER,
    CHANNEL_VIDEO,
    CHANNEL_OPENACC,
    CHANNEL_VULKAN,
    CHANNEL_MPI,
    CHANNEL_NCCL,
    CHANNEL_OPENMP,
    CHANNEL_FIRST_DOMAIN
};

_Static_assert(WIRE_CHANNEL_LIMIT - CHANNEL_FIRST_DOMAIN == 1022, "the stated limit of domains");

/* Finds or adds the domain of that name. CHANNEL_ANNOTATIONS if there is no room for it. */
uint16_t channel_of_domain(const char *name, size_t length);
const char *channel_domain(uint16_t channel);

static inline enum wire_source channel_source(uint16_t channel)
{
    static const enum wire_source sources[CHANNEL_FIRST_DOMAIN] = {
        WIRE_SOURCE_NVTX,    WIRE_SOURCE_OPENCL, WIRE_SOURCE_BLAS, WIRE_SOURCE_DNN,
        WIRE_SOURCE_PYTHON,  WIRE_SOURCE_CUDA,   WIRE_SOURCE_CUDA, WIRE_SOURCE_VIDEO,
        WIRE_SOURCE_OPENACC, WIRE_SOURCE_VULKAN, WIRE_SOURCE_MPI,  WIRE_SOURCE_NCCL,
        WIRE_SOURCE_OPENMP};
    return channel < CHANNEL_FIRST_DOMAIN ? sources[channel] : WIRE_SOURCE_NVTX;
}
