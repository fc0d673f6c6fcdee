/* A command line that was written for Nsight Systems names the report that it would have made. */
#pragma once

#include "cli/options.h"

/* Where an operand such as report1.nsys-rep does not exist, puts our report in its place. */
void nsight_names_resolve(struct arguments *arguments);
