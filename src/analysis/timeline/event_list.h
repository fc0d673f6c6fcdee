/* One page of the spans and instants in a window, in some order. It also serves searches: the next
 * match is the first of those after the current one. */
#pragma once

#include "analysis/table.h"
#include "analysis/timeline/outline.h"

enum event_order { ORDER_START, ORDER_DURATION, ORDER_NAME };

struct event_query {
    struct filter window;
    uint32_t row; /* only events in or under it; 0 for all */
    const char *text; /* that names contain, in any case; may be empty */
    bool is_whole_name; /* the text is a name, in full or as tables shorten it */
    const char *kind; /* only events on rows that hold this kind; NULL or empty for all */
    enum event_order order;
    bool descends;
    size_t skipped, limit;
    uint64_t after_id; /* in order of start: only those after this event, unless it is 0 */
    int64_t after_ts;
};

void event_list_write(const struct outline *outline, const struct event_query *query,
                      struct table_sink *sink);
/* How many there are in all; -1 if that would take a long scan. */
int64_t event_list_count(const struct outline *outline, const struct event_query *query);
