/* The files that a reading command was given. */
#pragma once

#include "analysis/input.h"

bool inputs_open(struct analysis_input *input, char *const *paths, size_t count,
                 struct error *error);
/* Also says what was found damaged on the way, and what the reports themselves lack. */
void inputs_close(struct analysis_input *input, char *const *paths);
