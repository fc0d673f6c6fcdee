/* Finds out, by trying, what can be recorded on this machine. */
#pragma once

#include <stdbool.h>

struct readiness {
    const char *subject;
    const char *state; /* "ready", "slower" or "unavailable" */
    const char *detail;
    const char *cure; /* or NULL */
};

/* False if nothing can be recorded at all. */
bool readiness_check(void (*report)(const struct readiness *finding));
