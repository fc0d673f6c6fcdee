/* The functions that CUPTI's callback ids stand for. An id keeps its meaning across versions. */
#pragma once

#include <stddef.h>

struct callback_names {
    const char *prefix;
    const char *names; /* from id 1 on, without the prefix, each followed by a space */
};

extern const struct callback_names runtime_callbacks, driver_callbacks;

/* Text to free. An id that is not known gets a name with its number. */
char *callback_name(const struct callback_names *api, size_t id);
