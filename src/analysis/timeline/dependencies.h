/* What a piece of device work waited for, and what waited for it, through links and stream order.
 */
#pragma once

#include "analysis/timeline/event.h"

enum { LINK_STREAM_ORDER = LINK_PROJECTION + 1 }; /* never stored */

struct dependency {
    uint32_t cause, effect; /* among the events */
    unsigned kind;
};

struct dependencies {
    VEC(struct found_event) events; /* the first is the one that was asked about */
    VEC(struct dependency) edges;
    bool is_cut; /* there are more than the limit */
};

/* Finds the nearest ancestors and descendants, at most `limit` of each. A launch call stands for
 * its work. */
void dependencies_find(struct dependencies *out, const struct outline *outline,
                       const struct found_event *event, size_t limit);
void dependencies_free(struct dependencies *dependencies);
