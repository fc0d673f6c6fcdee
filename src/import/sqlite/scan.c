#include "import/sqlite/scan.h"

#include <math.h>

#include "base/progress.h"
#include "import/number.h"

#define ROWS_PER_UPDATE 4096

static void add_column(struct buffer *list, const struct scan *scan, const char *name)
{
    bool is_optional = !name || *name == '?';
    name = name && is_optional ? name + 1 : name;
    if (list->count)
        buffer_add_char(list, ',');
    if (name && database_column(scan->database, scan->table, name)) {
        buffer_format(list, "[%s]", name);
        return;
    }
    buffer_add_text(list, "NULL");
    if (!is_optional && !scan->is_preview) {
        char *what = xformat("%s.%s", scan->table, name);
        import_count_named(scan->database->importer, &repair_missing_column, what);
        free(what);
    }
}

static char *column_list(const struct scan *scan, struct columns columns)
{
    struct buffer list = {0};
    for (size_t i = 0; i < columns.count; i++)
        add_column(&list, scan, columns.names[i]);
    return buffer_text(&list);
}

static bool has_rowids(struct database *database, const char *table)
{
    const char *collation = NULL;
    return !database_column(database, table, "_rowid_") &&
           sqlite3_table_column_metadata(database->handle, "main", table, "_rowid_", NULL,
                                         &collation, NULL, NULL, NULL) == SQLITE_OK;
}

static void count_damage(const struct scan *scan)
{
    if (!scan->is_preview)
        database_count_damage(scan->database, scan->table);
}

static struct scan open_scan(struct database *database, const char *table, struct columns columns,
                             bool is_preview)
{
    struct scan scan = {database, table, .rowid_column = -1, .last_rowid = INT64_MIN,
                        .is_preview = is_preview};
    if (!database_has_table(database, table))
        return scan;
    database_mark_read(database, table);
    char *list = column_list(&scan, columns);
    if (has_rowids(database, table)) {
        scan.rowid_column = (int)columns.count;
        scan.statement = database_prepare(
            database, "SELECT %s, _rowid_ FROM main.[%s] NOT INDEXED WHERE _rowid_ > ?", list,
            table);
        sqlite3_bind_int64(scan.statement, 1, scan.last_rowid);
    } else {
        scan.statement = database_prepare(database, "SELECT %s FROM main.[%s]", list, table);
    }
    free(list);
    if (!scan.statement)
        count_damage(&scan);
    return scan;
}

struct scan scan_table(struct database *database, const char *table, struct columns columns)
{
    return open_scan(database, table, columns, false);
}

struct scan scan_preview(struct database *database, const char *table, struct columns columns)
{
    return open_scan(database, table, columns, true);
}

/* Ids must rise: a damaged tree can lead to the same rows without end. */
static int step(struct scan *scan)
{
    int status = sqlite3_step(scan->statement);
    if (status != SQLITE_ROW)
        return status;
    if (++scan->rows_read > scan->database->file_size)
        return SQLITE_CORRUPT;
    if (scan->rowid_column < 0)
        return SQLITE_ROW;
    int64_t rowid = sqlite3_column_int64(scan->statement, scan->rowid_column);
    if (rowid <= scan->last_rowid)
        return SQLITE_CORRUPT;
    scan->last_rowid = rowid;
    return SQLITE_ROW;
}

/* Seeks ever further ahead, until a row can be read. */
static int step_past_damage(struct scan *scan)
{
    int64_t from = MAX(scan->last_rowid, 0);
    int status = SQLITE_CORRUPT;
    for (int64_t skip = 1; status != SQLITE_ROW && status != SQLITE_DONE; skip += skip / 16 + 1) {
        if (scan->rowid_column < 0 || skip > (INT64_MAX - from) / 2)
            return SQLITE_DONE;
        sqlite3_reset(scan->statement);
        sqlite3_bind_int64(scan->statement, 1, from + skip);
        status = step(scan);
    }
    return status;
}

static void show_progress(const struct database *database)
{
    int pages_read, ignored;
    sqlite3_db_status(database->handle, SQLITE_DBSTATUS_CACHE_MISS, &pages_read, &ignored, 0);
    progress_update(MIN((uint64_t)pages_read * database->page_size, database->file_size),
                    database->file_size);
}

bool scan_next(struct scan *scan)
{
    int status = scan->statement ? step(scan) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        count_damage(scan);
        status = step_past_damage(scan);
    }
    if (status == SQLITE_DONE)
        scan_close(scan);
    else if (scan->rows_read % ROWS_PER_UPDATE == 0)
        show_progress(scan->database);
    return status == SQLITE_ROW;
}

void scan_close(struct scan *scan)
{
    sqlite3_finalize(scan->statement);
    scan->statement = NULL;
}

/* Finalizes the statement. */
static bool run_once(sqlite3_stmt *statement)
{
    bool is_done = statement && sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_finalize(statement);
    return is_done;
}

static bool fill_copy(struct database *database, const char *table, struct columns columns,
                      sqlite3_stmt *insert)
{
    bool is_whole = insert;
    struct scan scan = scan_table(database, table, columns);
    while (is_whole && scan_next(&scan)) {
        for (int i = 0; i < (int)columns.count; i++)
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(scan.statement, i));
        is_whole = sqlite3_step(insert) == SQLITE_DONE;
        sqlite3_reset(insert);
    }
    scan_close(&scan);
    sqlite3_finalize(insert);
    return is_whole;
}

static sqlite3_stmt *prepare_on_copy(struct database *database, const char *table,
                                     struct columns columns)
{
    unsigned copy = ++database->copy_count;
    struct buffer names = {0}, slots = {0};
    for (size_t i = 1; i < columns.count; i++) {
        buffer_format(&names, ",c%zu", i);
        buffer_add_text(&slots, ",?");
    }
    run_once(database_prepare(database, "BEGIN"));
    bool is_whole =
        run_once(database_prepare(database, "CREATE TEMP TABLE copy%u (c0 INTEGER%s)", copy,
                                  buffer_text(&names))) &&
        fill_copy(database, table, columns,
                  database_prepare(database, "INSERT INTO temp.copy%u VALUES (?%s)", copy,
                                   buffer_text(&slots))) &&
        run_once(database_prepare(database, "CREATE INDEX temp.key%u ON copy%u (c0)", copy, copy));
    run_once(database_prepare(database, "COMMIT"));
    vec_free(&names);
    vec_free(&slots);
    return is_whole ? database_prepare(
                          database, "SELECT * FROM temp.copy%u WHERE c0 = ? ORDER BY 2 DESC", copy)
                    : NULL;
}

struct scan lookup_open(struct database *database, const char *table, struct columns columns)
{
    struct scan lookup = {database, table, .rowid_column = -1};
    if (!database_has_table(database, table)) {
        import_count_named(database->importer, &repair_missing_table, table);
        return lookup;
    }
    const char *key = columns.names[0];
    /* Damage to an index is got round by reading the table. */
    if (database_column(database, table, key) == COLUMN_FIRST_KEY && !database->is_damaged) {
        char *list = column_list(&lookup, columns);
        lookup.statement = database_prepare(
            database, "SELECT %s FROM main.[%s] WHERE [%s] = ? ORDER BY 2 DESC", list, table, key);
        free(list);
    } else {
        lookup.statement = prepare_on_copy(database, table, columns);
    }
    if (!lookup.statement)
        count_damage(&lookup);
    return lookup;
}

void lookup_seek(struct scan *lookup, int64_t key)
{
    sqlite3_reset(lookup->statement);
    sqlite3_bind_int64(lookup->statement, 1, key);
    lookup->rows_read = 0;
}

bool lookup_next(struct scan *lookup)
{
    int status = lookup->statement ? step(lookup) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        count_damage(lookup);
    return status == SQLITE_ROW;
}

struct view scan_bytes(const struct scan *scan, int column)
{
    const void *bytes = sqlite3_column_blob(scan->statement, column);
    return view_of(bytes, (size_t)sqlite3_column_bytes(scan->statement, column));
}

bool scan_number(const struct scan *scan, int column, int64_t *value)
{
    sqlite3_value *stored = sqlite3_column_value(scan->statement, column);
    int type = sqlite3_value_type(stored);
    if (LIKELY(type == SQLITE_INTEGER)) {
        *value = sqlite3_value_int64(stored);
        return true;
    }
    if (type == SQLITE_FLOAT && fabs(sqlite3_value_double(stored)) < (double)IMPORT_TIME_LIMIT) {
        *value = llrint(sqlite3_value_double(stored));
        return true;
    }
    if (type != SQLITE_TEXT || !number_scaled(scan_bytes(scan, column), 0, value))
        return false;
    import_count(scan->database->importer, &repair_number_as_string, !scan->is_preview);
    return true;
}

static int64_t time_or_limit(const struct scan *scan, int column)
{
    int64_t time = scan_int(scan, column, IMPORT_TIME_LIMIT);
    return time > -IMPORT_TIME_LIMIT ? MIN(time, IMPORT_TIME_LIMIT) : IMPORT_TIME_LIMIT;
}

bool scan_instant(const struct scan *scan, int column, struct event *event)
{
    event->ts = time_or_limit(scan, column);
    event->dur = 0;
    return import_check_times(scan->database->importer, event);
}

bool scan_span(const struct scan *scan, int start_column, struct event *event)
{
    int64_t end = time_or_limit(scan, start_column + 1);
    event->ts = time_or_limit(scan, start_column);
    event->dur = end == IMPORT_TIME_LIMIT ? IMPORT_TIME_LIMIT : end - event->ts;
    return import_check_times(scan->database->importer, event);
}
