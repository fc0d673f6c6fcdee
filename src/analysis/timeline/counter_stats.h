#pragma once

#include "analysis/table.h"
#include "analysis/timeline/outline.h"

/* The least, mean and greatest value of each counter within the window. A value holds until the
 * next, so the one from before the window counts too, and the mean is weighted by time. */
void counter_stats_write(const struct outline *outline, struct filter window,
                         struct table_sink *sink);
