#pragma once

#include "record/tasks.h"

static inline bool python_watch(struct image *image)
{
    (void)image;
    return false;
}
