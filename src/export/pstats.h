#pragma once

#include "analysis/input.h"
#include "export/output.h"

/* Writes the input's Python functions as cProfile would, for pstats and SnakeViz.
 * If there are none it writes nothing, since pstats would refuse the file. */
bool export_pstats(struct analysis_input input, struct output *output, struct error *error);
