#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* One line for the user, naming the cause. */
struct error {
    char message[1024];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the message and yields false, for `return fail(...)`. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
