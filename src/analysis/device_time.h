/* What gpu_time_sum and gpu_idle_sum share. */
#pragma once

#include "analysis/path/graph.h"

/* One of WORK_TRAITS, or 0 for work that does not count. */
unsigned device_work_class(const struct analysis_input *input, const struct graph *graph,
                           const struct actor *stream, uint32_t work);
/* As in "Device 0: NVIDIA H100", with its process's id where another device has that title. To
 * free. */
char *device_title(const struct catalog *catalog, uint32_t device);
