#include "query/query.h"

#include "query/catalog_tables.h"
#include "query/event_tables.h"

struct session {
    sqlite3 *db;
    struct store *store;
    unsigned tables_read; /* a bit for each catalog table */
    bool refused;
};

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *trigger)
{
    (void)database;
    (void)trigger;
    struct session *session = context;
    if (action == SQLITE_READ && first)
        session->tables_read |= catalog_table_bit(first);
    /* SQLite asks for this when it first opens a table-valued function, such as json_each. */
    bool declares_table = action == SQLITE_UPDATE && first && strcmp(first, "sqlite_master") == 0;
    bool describes = action == SQLITE_PRAGMA && first && strncmp(first, "table_", 6) == 0;
    bool calls = action == SQLITE_FUNCTION && second && strcmp(second, "load_extension") != 0 &&
                 strcmp(second, "fts3_tokenizer") != 0;
    if (action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE || calls ||
        describes || declares_table)
        return SQLITE_OK;
    session->refused = true;
    return SQLITE_DENY;
}

static bool prepare(struct session *session, const char *sql, sqlite3_stmt **statement,
                    struct error *error)
{
    const char *rest;
    sqlite3_stmt *next = NULL;
    sqlite3_set_authorizer(session->db, authorize, session);
    int status = sqlite3_prepare_v2(session->db, sql, -1, statement, &rest);
    if (session->refused || (*statement && !sqlite3_stmt_readonly(*statement)) ||
        (status != SQLITE_OK && strstr(sqlite3_errmsg(session->db), "may not be modified")))
        return fail(error, "SQL is read-only here: only SELECT and the like can run");
    if (status != SQLITE_OK)
        return fail(error, "SQL error: %s", sqlite3_errmsg(session->db));
    if (!*statement)
        return fail(error, "the SQL holds no statement");
    bool has_more = sqlite3_prepare_v2(session->db, rest, -1, &next, NULL) != SQLITE_OK || next;
    sqlite3_finalize(next);
    return !has_more || fail(error, "the SQL holds more than one statement");
}

/* A blob becomes hexadecimal text, in `blob`. */
static struct cell read_cell(sqlite3_stmt *statement, int column, struct buffer *blob)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return cell_int(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return cell_real(sqlite3_column_double(statement, column));
    case SQLITE_BLOB:
        blob->count = 0;
        const uint8_t *bytes = sqlite3_column_blob(statement, column);
        for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
            buffer_format(blob, "%02x", bytes[i]);
        return cell_text(buffer_text(blob));
    default:
        return cell_text((const char *)sqlite3_column_text(statement, column));
    }
}

static bool write_rows(struct session *session, sqlite3_stmt *statement, struct table_sink *sink,
                       struct error *error)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return fail(error, "SQL error: %s", sqlite3_errmsg(session->db));
    int count = sqlite3_column_count(statement);
    struct column *columns = xcalloc((size_t)count, sizeof *columns);
    struct cell *cells = xcalloc((size_t)count, sizeof *cells);
    struct buffer *blobs = xcalloc((size_t)count, sizeof *blobs);
    for (int i = 0; i < count; i++)
        columns[i].name = sqlite3_column_name(statement, i);

    sink->begin(sink, columns, (size_t)count);
    while (status == SQLITE_ROW) {
        for (int i = 0; i < count; i++)
            cells[i] = read_cell(statement, i, &blobs[i]);
        status = sink->row(sink, cells) ? sqlite3_step(statement) : SQLITE_DONE;
    }
    sink->end(sink);

    for (int i = 0; i < count; i++)
        vec_free(&blobs[i]);
    free(blobs);
    free(cells);
    free(columns);
    return status == SQLITE_DONE || fail(error, "SQL error: %s", sqlite3_errmsg(session->db));
}

/* Catalog tables are filled only if the statement reads them. It is then planned again. */
static bool prepare_with_tables(struct session *session, const char *sql, sqlite3_stmt **statement,
                                struct error *error)
{
    if (!prepare(session, sql, statement, error))
        return false;
    sqlite3_finalize(*statement);
    *statement = NULL;
    sqlite3_set_authorizer(session->db, NULL, NULL);
    if (!catalog_tables_fill(session->db, session->store, session->tables_read))
        return fail(error, "cannot load the tables: %s", sqlite3_errmsg(session->db));
    return prepare(session, sql, statement, error);
}

static sqlite3_stmt *with_window(sqlite3_stmt *statement, struct filter window)
{
    /* Binding to index 0, that of a parameter that is not there, does nothing. */
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":from"), window.min_end);
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":to"), window.max_ts);
    return statement;
}

bool query_run(struct store *store, const char *sql, struct filter window, struct table_sink *sink,
               struct error *error)
{
    struct session session = {.store = store};
    sqlite3_stmt *statement = NULL;
    bool done = false;
    if (sqlite3_open_v2(":memory:", &session.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK ||
        !catalog_tables_create(session.db) || !event_tables_create(session.db, store))
        error_set(error, "cannot set up SQL: %s", sqlite3_errmsg(session.db));
    else if (prepare_with_tables(&session, sql, &statement, error))
        done = write_rows(&session, with_window(statement, window), sink, error);
    sqlite3_finalize(statement);
    sqlite3_close(session.db);
    return done;
}
