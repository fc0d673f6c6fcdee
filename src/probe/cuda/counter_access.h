/* Whether NVIDIA's driver lets this process use a GPU's counters. */
#pragma once

#include <stdbool.h>

/* True only where that is certain. It is asked beforehand, since a CUPTI that has been denied them
 * may fail in all its calls from then on. */
bool cuda_counters_are_denied(void);
