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

struct scan {
    struct database *database;
    const char *table;
    sqlite3_stmt *statement; /* NULL if there is nothing to read */
    int rowid_column; /* -1 if rows are not checked and skipped by their ids */
    int64_t last_rowid;
    uint64_t rows_read;
    bool is_preview;
};

/* All rows, in the order of storage. An absent table has none. */
struct scan scan_table(struct database *database, const char *table, struct columns columns);
/* The same for a table that will be scanned again, which is when its faults are counted. */
struct scan scan_preview(struct database *database, const char *table, struct columns columns);
/* Skips what is damaged, and counts it. Closes the scan at its end. */
bool scan_next(struct scan *scan);
void scan_close(struct scan *scan);

/* Rows by the value of their first column, in descending order of their second. Unless the first
 * is the table's key, this makes an indexed copy in a temporary file. The caller closes it. */
struct scan lookup_open(struct database *database, const char *table, struct columns columns);
void lookup_seek(struct scan *lookup, int64_t key);
bool lookup_next(struct scan *lookup);

static inline int scan_type(const struct scan *scan, int column)
{
    return sqlite3_column_type(scan->statement, column);
}

/* False if the value is no number. */
bool scan_number(const struct scan *scan, int column, int64_t *value);

static inline int64_t scan_int(const struct scan *scan, int column, int64_t otherwise)
{
    int64_t value;
    return scan_number(scan, column, &value) ? value : otherwise;
}

/* These last until the next row. The text may be NULL. */
static inline const char *scan_text(const struct scan *scan, int column)
{
    return (const char *)sqlite3_column_text(scan->statement, column);
}

struct view scan_bytes(const struct scan *scan, int column);

/* Each is false, and counted, if the row has no usable time. The end follows the start. */
bool scan_instant(const struct scan *scan, int column, struct event *event);
bool scan_span(const struct scan *scan, int start_column, struct event *event);
