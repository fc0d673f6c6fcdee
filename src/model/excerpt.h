/* A stretch of time from a spool, as a report of its own that begins at 0.
 *
 * Spans that reach beyond it are clipped, but device work that was launched in it is kept whole.
 * What held at its start comes along: counters' values, live allocations, and pipelines. */
#pragma once

#include "model/model.h"

struct excerpt {
    int64_t start, end;
    VEC(uint32_t) live_processes; /* their tracks; they are shown even without events */
    uint32_t *tracks; /* set by the copy, to free: the new id of each old one, or 0 */
};

/* Whether the rows are wanted in every excerpt, however old they are. */
bool excerpt_always_needs(const struct catalog *catalog, const struct chunk_head *series);

/* `from` must be frozen, and is of no use afterwards. `to` must be new, and is not yet sealed. */
void excerpt_copy(struct excerpt *excerpt, struct model *from, struct model *to);
