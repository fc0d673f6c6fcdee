/* What a fork of the recorder does to write one capture. */
#pragma once

#include <limits.h>

#include "record/capture/control.h"

struct cutting_outcome {
    bool has_failed;
    struct error error;
    char path[PATH_MAX];
};

/* The report appears whole at `wanted` or a later number, or if that is NULL, at the window's
 * output. */
void cutting_write(struct capture *capture, const struct window *window, const char *wanted,
                   struct cutting_outcome *outcome);
