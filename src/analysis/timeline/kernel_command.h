#pragma once

#include "analysis/timeline/event.h"

#define NCU_COMMAND "ncu --set full"
#define SIM_COMMAND "tutti sim"

/* Adds a shell command that runs the program again under one of those tools, and profiles just this
 * launch of a kernel. Nothing from the trace can act as shell syntax in it. */
void kernel_command_add(struct buffer *out, const char *tool, struct store *store,
                        const struct found_event *kernel);
