/* Finding single events: under the pointer, by id, and at the other end of a link. */
#pragma once

#include "analysis/timeline/outline.h"

struct found_event {
    struct row row;
    const struct series *series;
};

/* `ts` is a time within the event. A wrong one only makes the search slower. */
bool event_find(struct store *store, uint64_t id, int64_t ts, struct found_event *out);

/* The strip's event at that time, or else the longest or nearest within the tolerance, as the
 * pixel there shows it. In a counter it is the value that holds then. */
bool event_pick(struct store *store, const struct strip *strip, int64_t ts, int64_t tolerance,
                struct found_event *out);

/* The strip's first event after this one, or its last before. */
bool event_beside(struct store *store, const struct sources *sources, const struct row *row,
                  bool after, struct found_event *out);

enum { LINK_PROJECTION = LINK_KIND_COUNT }; /* from a range to its projection; never stored */

struct event_link {
    unsigned kind;
    bool is_outgoing;
    struct found_event peer;
};

struct event_links {
    struct event_link *items;
    size_t count, capacity;
};

/* Adds the event's links, until the list has `limit`. */
void event_find_links(struct store *store, const struct found_event *event, size_t limit,
                      struct event_links *links);
/* Adds the projections of a range, or the range of a projection. */
void event_find_projections(struct store *store, const struct found_event *event,
                            struct event_links *links);

/* The row of the kernel that a call launched, if it launched just one. */
const struct track *event_launched_kernel(struct store *store, uint64_t id, int64_t ts,
                                          int64_t end);
