/* The SQL tables that are views of a report's rows. */
#pragma once

#include "model/report.h"

/* What a column shows. Conditions on the first six narrow the scan. */
enum field {
    FIELD_ID,
    FIELD_PEER, /* only for links, which are stored at both ends */
    FIELD_TRACK,
    FIELD_TS,
    FIELD_END,
    FIELD_KIND,
    FIELD_DUR,
    FIELD_DEPTH,
    FIELD_SOURCE,
    FIELD_NAME,
    FIELD_STACK,
    FIELD_UNFINISHED,
    FIELD_CLIPPED,
    FIELD_NUMBER,
    FIELD_PEER_TS,
    FIELD_ARG_KEY,
    FIELD_ARG_VALUE,
};

struct event_column {
    const char *declaration; /* NULL after the last */
    enum field field;
};

struct event_table {
    const char *name;
    unsigned shapes; /* a bit for each */
    bool derived; /* shows the tracks that the others leave out */
    bool by_argument; /* a row for each argument of each event */
    struct event_column columns[13];
};

extern const struct event_table event_tables[];
extern const size_t event_table_count;

static inline bool table_is_links(const struct event_table *table)
{
    return table->shapes & 1U << SHAPE_LINK_OUT;
}
