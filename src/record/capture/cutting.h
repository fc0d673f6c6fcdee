/* What a fork of the recorder does to write one capture. */
#pragma once

#include <limits.h>

#include "record/capture/control.h"

struct cutting_outcome {
    bool has_failed;
    struct error error;
    char path[PATH_MAX];
};

/* The report appears whole at `path`, or if that is NULL, where the window's output says. */
void cutting_write(struct capture *capture, const struct window *window, const char *path,
                   struct cutting_outcome *outcome);
