/* Finds out, by trying, what can be recorded on this machine. */
#pragma once

#include <stdbool.h>

#define LAYERLESS_CAUSE "this libOpenCL.so.1 does not load layers"
#define LAYERLESS_CURE "put ocl-icd 2.3 or later (ocl-icd-libopencl1) first on the library path"

struct readiness {
    const char *subject;
    const char *state; /* "ready", "slower" or "unavailable" */
    const char *detail;
    const char *cure; /* or NULL */
};

/* False if nothing can be recorded at all. */
bool readiness_check(void (*report)(const struct readiness *finding));
