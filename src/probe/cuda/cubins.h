/* The code that the program has loaded onto devices, for the source lines of its instructions. */
#pragma once

#include "probe/cuda/cupti.h"

void cubin_keep(const struct cupti_module *module);

/* Gives the line, with its file in `path`; or 0. CUPTI reads each cubin's table once, and a look-up
 * then takes a microsecond. */
uint32_t cubin_find_line(const struct cupti_pc *pc, char *path, size_t room);
