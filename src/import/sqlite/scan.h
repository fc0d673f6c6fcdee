/* Reading tables whose columns may be missing, of the wrong type, or damaged. */
#pragma once

#include "import/sqlite/database.h"

/* A column that is absent reads as NULL. That is counted, unless its name begins with '?' because
 * some versions of the format lack it. A NULL name is a column that is always absent. */
struct columns {
    const char *const *names;
    size_t count;
};

#define COLUMNS(array) ((struct columns){array, COUNT_OF(array)})

#define SCAN_COLUMN_LIMIT 24

struct scan {
    struct database *database;
    const char *table;
    bool is_preview;
    /* At most one of these gives the rows: the pages if they can, and otherwise SQLite. */
    struct page_cursor *cursor;
    sqlite3_stmt *statement;
    struct column columns[SCAN_COLUMN_LIMIT];
    size_t column_count;
    VEC(struct value) stored; /* the row as the pages have it */

    struct value values[SCAN_COLUMN_LIMIT]; /* their bytes are followed by a NUL */
    struct buffer texts;
    uint64_t rows_read;
};

/* All rows, in the order of storage. An absent table has none. */
struct scan scan_table(struct database *database, const char *table, struct columns columns);
/* The same for a table that will be scanned again, which is when its faults are counted. */
struct scan scan_preview(struct database *database, const char *table, struct columns columns);
/* Skips what is damaged, and counts it. Closes the scan at its end. */
bool scan_next(struct scan *scan);
void scan_close(struct scan *scan);

/* For lookup.c. A scan that gives no rows yet, and its columns as SQL, which is text to free. */
struct scan scan_describe(struct database *database, const char *table, struct columns columns,
                          bool is_preview, char **sql);
bool scan_step_statement(struct scan *scan);

static inline int scan_type(const struct scan *scan, int column)
{
    return scan->values[column].type;
}

bool scan_convert_number(const struct scan *scan, int column, int64_t *value);

/* False if the value is no number. */
static inline bool scan_number(const struct scan *scan, int column, int64_t *value)
{
    *value = scan->values[column].integer;
    return scan_type(scan, column) == SQLITE_INTEGER ||
           (scan_type(scan, column) != SQLITE_NULL && scan_convert_number(scan, column, value));
}

double scan_real(const struct scan *scan, int column);

static inline int64_t scan_int(const struct scan *scan, int column, int64_t otherwise)
{
    int64_t value;
    return scan_number(scan, column, &value) ? value : otherwise;
}

/* These last until the next row. The text may be NULL. */
const char *scan_text(const struct scan *scan, int column);
struct view scan_bytes(const struct scan *scan, int column);

/* Each is false, and counted, if the row has no usable time. The end follows the start. */
bool scan_instant(const struct scan *scan, int column, struct event *event);
bool scan_span(const struct scan *scan, int start_column, struct event *event);
