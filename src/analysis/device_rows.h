/* The time of each device row, and its share of its parent's, from the summary trees alone. */
#pragma once

#include "analysis/input.h"

/* By track: the work in and under it that passes the window. The caller frees it. */
struct summary *device_rows_add_up(struct store *store, struct filter window);

/* The row that a track is shown under: folded rows give way to their children. */
uint32_t shown_parent(const struct catalog *catalog, const struct track *track);

/* In percent. */
double device_row_share(const struct catalog *catalog, const struct summary *work,
                        const struct track *track);
/* The order of siblings. */
int device_rows_compare(const struct summary *work, const struct track *a, const struct track *b);
