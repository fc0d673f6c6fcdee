/* Whole calls, for the drivers that make their own. */
#pragma once

#include <string.h>

#include "cupti_double.h"

/* `id` must be the same for each call of that name, and no other's. */
static inline void play_call(const char *name, CUpti_CallbackId id, uint32_t correlation,
                             int result)
{
    bool is_runtime = strncmp(name, "cuda", strlen("cuda")) == 0;
    CUpti_CallbackDomain domain =
        is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    CUpti_CallbackData call = {CUPTI_API_ENTER, name, NULL, &result, .correlationId = correlation};
    double_call(domain, id, &call);
    call.callbackSite = CUPTI_API_EXIT;
    double_call(domain, id, &call);
}

#define CALL(name, version, correlation) \
    play_call(#name, CUPTI_RUNTIME_TRACE_CBID_##name##_v##version, correlation, 0)

static inline CUpti_ActivityKernel10 kernel_of(uint32_t correlation, const char *name,
                                               uint64_t start)
{
    return (CUpti_ActivityKernel10){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .registersPerThread = 32,
                                    .start = start,
                                    .end = start + 2000,
                                    .contextId = 1,
                                    .streamId = 7,
                                    .gridX = 100,
                                    .gridY = 1,
                                    .gridZ = 1,
                                    .blockX = 128,
                                    .blockY = 1,
                                    .blockZ = 1,
                                    .correlationId = correlation,
                                    .gridId = correlation,
                                    .name = name};
}

static inline void launch(uint32_t correlation, const char *name)
{
    CALL(cudaLaunchKernel, 7000, correlation);
    CUpti_ActivityKernel10 kernel = kernel_of(correlation, name, double_now());
    double_add_record(&kernel);
}
