/* The tables are set up in the file as for a query; each virtual one then gives way to its copy. */
#include "query/sqlite_file.h"

#include "query/catalog_tables.h"
#include "query/event_schema.h"
#include "query/event_tables.h"

/* SQLite would take a name that starts with "file:" for a URI. */
static bool open_database(const char *path, sqlite3 **db)
{
    char *plain = xformat("%s%s", *path == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(plain, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    return status == SQLITE_OK;
}

static bool run_script(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static void add_copy(struct buffer *sql, const struct event_table *table)
{
    buffer_add_text(sql, "CREATE TABLE copy(");
    for (const struct event_column *column = table->columns; column->declaration; column++)
        if (!strstr(column->declaration, "HIDDEN"))
            buffer_format(sql, "%s%s", column == table->columns ? "" : ", ", column->declaration);
    buffer_format(sql, "); INSERT INTO copy SELECT * FROM %s; DROP TABLE %s;", table->name,
                  table->name);
    buffer_format(sql, "ALTER TABLE copy RENAME TO %s;", table->name);
}

/* An index for each column that holds an event's id, and one for a track's rows in time. */
static void add_indexes(struct buffer *sql, const struct event_table *table)
{
    for (const struct event_column *column = table->columns; column->declaration; column++) {
        const char *name = column->declaration;
        int size = (int)strcspn(name, " ");
        if (column->field == FIELD_ID || column->field == FIELD_PEER ||
            column->field == FIELD_TRACK)
            buffer_format(sql, "CREATE INDEX %s_by_%.*s ON %s(%.*s%s);", table->name, size, name,
                          table->name, size, name, column->field == FIELD_TRACK ? ", ts" : "");
    }
}

bool sqlite_file_write(struct store *store, const char *path, struct error *error)
{
    struct buffer sql = {0};
    buffer_add_text(&sql, "BEGIN;");
    for (const struct event_table *table = event_tables; table < event_tables + event_table_count;
         table++) {
        add_copy(&sql, table);
        add_indexes(&sql, table);
    }
    buffer_add_text(&sql, "CREATE INDEX spans_by_kind ON spans(kind, ts); ANALYZE; COMMIT;");

    sqlite3 *db = NULL;
    bool written = open_database(path, &db) &&
                   run_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;") &&
                   catalog_tables_create(db) && catalog_tables_fill(db, store, ~0U) &&
                   event_tables_create(db, store) && run_script(db, buffer_text(&sql));
    if (!written)
        error_set(error, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    vec_free(&sql);
    return written;
}
