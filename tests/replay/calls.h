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
