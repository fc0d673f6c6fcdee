#pragma once

#include "analysis/timeline/event.h"

/* Adds a shell command for Nsight Compute that runs the program again and profiles just this launch
 * of a kernel. Nothing from the trace can act as shell syntax in it. */
void ncu_command_add(struct buffer *out, struct store *store, const struct found_event *kernel);
