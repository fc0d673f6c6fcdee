/* What the timeline shows first: the order of its rows, and which of them are open. */
#pragma once

#include "analysis/timeline/outline.h"

/* Lists the rows that are shown, each before its children. `work` is from device_rows_add_up:
 * device rows are sorted by it, and left out where it has nothing. */
void first_view_order(const struct outline *outline, const struct summary *work,
                      struct outline_ids *rows);

/* Opens the devices and the busiest threads, to about one screen. */
void first_view_open_rows(struct outline *outline);
