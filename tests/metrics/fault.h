/* GPU_DOUBLE names what is wrong with the doubles of NVIDIA's driver, NVML and CUPTI's sampling. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool has_fault(const char *name)
{
    const char *chosen = getenv("GPU_DOUBLE");
    return chosen && strcmp(chosen, name) == 0;
}
