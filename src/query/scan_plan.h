/* Turns a statement's conditions into a scan of fewer series and blocks.
 * A plan may let too many rows through, never too few: SQLite checks each condition again. */
#pragma once

#include <sqlite3.h>

#include "query/event_schema.h"

struct scan_plan {
    struct filter filter;
    int64_t track; /* 0 for all */
    uint64_t kinds;
    bool from_effects; /* links are read at their other end */
    bool is_empty;
};

/* How large a table is, for SQLite's planner. */
struct table_size {
    double rows, series, tracks;
};

int scan_plan_choose(const struct event_table *table, struct table_size size,
                     sqlite3_index_info *info);
struct scan_plan scan_plan_bind(const struct event_table *table, const char *choice, int count,
                                sqlite3_value **values);
