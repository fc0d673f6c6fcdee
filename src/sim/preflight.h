/* Whether a program can run on the simulator, as far as its file tells. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* `missing` gets the functions of CUDA that it names and `stand_in` lacks, with commas between. */
bool preflight_check(const char *program, const char *stand_in, struct buffer *missing,
                     struct error *error);
