#include "import/sqlite/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "import/number.h"

static void add_column(struct scan *scan, const char *name, struct buffer *sql)
{
    bool is_optional = !name || *name == '?';
    name = name && is_optional ? name + 1 : name;
    struct column column =
        name ? database_column(scan->database, scan->table, name) : (struct column){0};
    buffer_add_text(sql, scan->column_count ? "," : "");
    scan->values[scan->column_count].type = SQLITE_NULL;
    scan->columns[scan->column_count++] = column;
    if (column.exists) {
        buffer_format(sql, "[%s]", name);
        return;
    }
    buffer_add_text(sql, "NULL");
    if (!is_optional && !scan->is_preview) {
        char *what = xformat("%s.%s", scan->table, name);
        import_count_named(scan->database->importer, &repair_missing_column, what);
        free(what);
    }
}

struct scan scan_describe(struct database *database, const char *table, struct columns columns,
                          bool is_preview, char **sql)
{
    struct scan scan = {database, table, is_preview};
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(columns.count, SCAN_COLUMN_LIMIT); i++)
        add_column(&scan, columns.names[i], &list);
    *sql = buffer_text(&list);
    return scan;
}

static void count_damage(const struct scan *scan, uint64_t places)
{
    if (!scan->is_preview)
        database_count_damage(scan->database, scan->table, places);
}

static bool can_read_pages(const struct scan *scan)
{
    const struct database *database = scan->database;
    for (size_t i = 0; i < scan->column_count; i++)
        if (scan->columns[i].position < 0)
            return false;
    return database->file.page_size && database->file.is_utf8 &&
           sqlite3_table_column_metadata(database->handle, "main", scan->table, "_rowid_", NULL,
                                         NULL, NULL, NULL, NULL) == SQLITE_OK;
}

static struct scan open_scan(struct database *database, const char *name, struct columns columns,
                             bool is_preview)
{
    struct stored_table *table = database_table(database, name);
    if (!table)
        return (struct scan){database, name};
    table->was_read = true;
    char *sql;
    struct scan scan = scan_describe(database, name, columns, is_preview, &sql);
    if (can_read_pages(&scan)) {
        scan.cursor = page_cursor_open(&database->file, table->root);
        for (size_t i = 0; i < scan.column_count; i++)
            vec_extend(&scan.stored, scan.columns[i].position + 1);
    } else {
        scan.statement =
            database_prepare(database, "SELECT %s FROM main.[%s] NOT INDEXED", sql, name);
        count_damage(&scan, !scan.statement);
    }
    free(sql);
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

static bool has_bytes(const struct value *value)
{
    return value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
}

static void terminate_bytes(struct scan *scan, size_t total)
{
    scan->texts.count = 0;
    vec_reserve(&scan->texts, total); /* so that none moves */
    for (struct value *value = scan->values; scan->texts.count < total; value++)
        if (has_bytes(value)) {
            const char *copy = scan->texts.items + scan->texts.count;
            buffer_add(&scan->texts, value->bytes, value->size);
            buffer_add_char(&scan->texts, '\0');
            value->bytes = copy;
        }
}

static bool step_pages(struct scan *scan)
{
    if (!page_cursor_next(scan->cursor, scan->stored.items, scan->stored.count))
        return false;
    size_t text_bytes = 0;
    for (size_t i = 0; i < scan->column_count; i++) {
        const struct column *column = &scan->columns[i];
        if (!column->exists)
            continue;
        struct value value = scan->stored.items[column->position];
        if (column->is_rowid && value.type == SQLITE_NULL)
            value = (struct value){SQLITE_INTEGER, .integer = scan->cursor->rowid};
        text_bytes += has_bytes(&value) ? value.size + 1 : 0;
        scan->values[i] = value;
    }
    terminate_bytes(scan, text_bytes);
    scan->rows_read++;
    return true;
}

static struct value value_of_column(sqlite3_stmt *statement, int column)
{
    struct value value = {sqlite3_column_type(statement, column)};
    if (value.type == SQLITE_INTEGER) {
        value.integer = sqlite3_column_int64(statement, column);
    } else if (value.type == SQLITE_FLOAT) {
        value.real = sqlite3_column_double(statement, column);
    } else if (has_bytes(&value)) {
        value.bytes = value.type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                                : sqlite3_column_blob(statement, column);
        value.size = (uint32_t)sqlite3_column_bytes(statement, column);
    }
    return value;
}

bool scan_step_statement(struct scan *scan)
{
    int status = scan->statement ? sqlite3_step(scan->statement) : SQLITE_DONE;
    /* A damaged tree can lead to the same rows without end. */
    if (status != SQLITE_ROW || ++scan->rows_read > scan->database->file.size) {
        count_damage(scan, status != SQLITE_DONE);
        return false;
    }
    size_t text_bytes = 0;
    for (size_t i = 0; i < scan->column_count; i++) {
        scan->values[i] = value_of_column(scan->statement, (int)i);
        text_bytes += has_bytes(&scan->values[i]) ? scan->values[i].size + 1 : 0;
    }
    terminate_bytes(scan, text_bytes);
    return true;
}

bool scan_next(struct scan *scan)
{
    bool has_row = scan->cursor ? step_pages(scan) : scan_step_statement(scan);
    if (!has_row)
        scan_close(scan);
    return has_row;
}

void scan_close(struct scan *scan)
{
    if (scan->cursor) {
        count_damage(scan, scan->cursor->damage_count);
        page_cursor_close(scan->cursor);
    }
    sqlite3_finalize(scan->statement);
    scan->cursor = NULL;
    scan->statement = NULL;
    vec_free(&scan->stored);
    vec_free(&scan->texts);
}

struct view scan_bytes(const struct scan *scan, int column)
{
    const struct value *value = &scan->values[column];
    return has_bytes(value) ? view_of(value->bytes, value->size) : view_of(NULL, 0);
}

const char *scan_text(const struct scan *scan, int column)
{
    const struct value *value = &scan->values[column];
    if (has_bytes(value) || value->type == SQLITE_NULL)
        return scan_bytes(scan, column).at;
    char *text = scan->database->number_text;
    if (value->type == SQLITE_INTEGER)
        snprintf(text, sizeof scan->database->number_text, "%" PRId64, value->integer);
    else
        snprintf(text, sizeof scan->database->number_text, "%.15g", value->real);
    return text;
}

double scan_real(const struct scan *scan, int column)
{
    const struct value *value = &scan->values[column];
    if (value->type == SQLITE_INTEGER)
        return (double)value->integer;
    return value->type == SQLITE_FLOAT ? value->real
           : has_bytes(value)          ? strtod(value->bytes, NULL)
                                       : 0;
}

bool scan_convert_number(const struct scan *scan, int column, int64_t *value)
{
    const struct value *stored = &scan->values[column];
    if (stored->type == SQLITE_FLOAT && fabs(stored->real) < (double)IMPORT_TIME_LIMIT) {
        *value = llrint(stored->real);
        return true;
    }
    if (stored->type != SQLITE_TEXT || !number_scaled(scan_bytes(scan, column), 0, value))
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
