#pragma once

#include "analysis/input.h"

/* The longest simulated kernels, with their hottest lines and the reasons, on standard error. */
void sim_summary_print(struct store *store);
