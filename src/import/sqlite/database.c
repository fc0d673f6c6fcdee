#include "import/sqlite/database.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static char *immutable_uri(const char *path)
{
    struct buffer uri = {0};
    buffer_add_text(&uri, "file:");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        buffer_format(&uri, isalnum(*at) ? "%c" : "%%%02x", *at);
    buffer_add_text(&uri, "?immutable=1");
    return buffer_text(&uri);
}

static void distrust(sqlite3 *handle)
{
    static const char *modules[] = {"json_each", NULL};
    sqlite3_drop_modules(handle, modules);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    /* The file stays read-only; this makes SQLite put up with a short file or a broken schema. */
    sqlite3_db_config(handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, READER_ITEM_LIMIT);
    sqlite3_exec(handle, "PRAGMA cell_size_check = ON; PRAGMA temp_store = FILE", NULL, NULL, NULL);
}

static void check_log(struct importer *importer)
{
    static const struct repair unread_log = {
        SEVERITY_WARNING, "unread_log",
        "the database has a -wal file, whose changes were not read; close the program that has it "
        "open"};
    char *log = xformat("%s-wal", importer->path);
    struct stat status;
    import_count(importer, &unread_log, stat(log, &status) == 0 && status.st_size);
    free(log);
}

static void add_table(struct database *database, sqlite3_stmt *listing)
{
    const char *name = (const char *)sqlite3_column_text(listing, 0);
    uint32_t root = (uint32_t)sqlite3_column_int64(listing, 1);
    bool is_new = false;
    if (name && root && sqlite3_column_int(listing, 2))
        interner_add(&database->table_names, name, strlen(name), &is_new);
    if (is_new)
        *vec_push(&database->tables) = (struct stored_table){root};
}

static void list_tables(struct database *database)
{
    sqlite3_stmt *listing =
        database_prepare(database, "SELECT name, rootpage, type = 'table' FROM main.sqlite_master");
    int status = SQLITE_CORRUPT;
    /* A damaged tree can lead to the same rows without end. */
    for (uint64_t i = 0; listing && i < database->file.size; i++) {
        if ((status = sqlite3_step(listing)) != SQLITE_ROW)
            break;
        add_table(database, listing);
    }
    sqlite3_finalize(listing);
    database_count_damage(database, "sqlite_master", status != SQLITE_DONE);
}

bool database_open(struct database *database, struct importer *importer)
{
    *database = (struct database){.importer = importer};
    page_file_open(&database->file, open(importer->path, O_RDONLY | O_CLOEXEC));
    char *uri = immutable_uri(importer->path);
    int status = sqlite3_open_v2(
        uri, &database->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    free(uri);
    if (status != SQLITE_OK)
        return fail(importer->error, "SQLite cannot open it: %s", sqlite3_errstr(status));
    distrust(database->handle);
    database->is_damaged = database->file.is_cut_short;
    import_count(importer, &repair_cut_short, database->file.is_cut_short);
    check_log(importer);
    list_tables(database);
    return true;
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    if (database->file.fd >= 0)
        close(database->file.fd);
    interner_free(&database->table_names);
    vec_free(&database->tables);
}

struct stored_table *database_table(const struct database *database, const char *table)
{
    uint32_t index = interner_find(&database->table_names, table, strlen(table));
    return index == INTERNER_ABSENT ? NULL : &database->tables.items[index];
}

sqlite3_stmt *database_prepare(struct database *database, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    if (sql)
        sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static bool column_reads(sqlite3_stmt *statement, int column, const char *text)
{
    return sqlite3_stricmp((const char *)sqlite3_column_text(statement, column), text) == 0;
}

struct column database_column(struct database *database, const char *table, const char *column)
{
    enum { NAME = 1, TYPE, DEFAULT = 4, KEY_POSITION, HIDDEN, HIDDEN_UNSTORED = 2 };
    struct column found = {0};
    sqlite3_stmt *info = database_table(database, table)
                             ? database_prepare(database, "PRAGMA main.table_xinfo(%Q)", table)
                             : NULL;
    for (int position = 0; info && !found.exists && sqlite3_step(info) == SQLITE_ROW;) {
        int hidden = sqlite3_column_int(info, HIDDEN);
        bool leads_key = sqlite3_column_int(info, KEY_POSITION) == 1;
        if (!hidden && column_reads(info, NAME, column))
            found =
                (struct column){true, leads_key, leads_key && column_reads(info, TYPE, "INTEGER"),
                                sqlite3_column_type(info, DEFAULT) == SQLITE_NULL ? position : -1};
        position += hidden != HIDDEN_UNSTORED;
    }
    sqlite3_finalize(info);
    return found;
}

void database_count_damage(struct database *database, const char *table, uint64_t places)
{
    if (!places)
        return;
    database->is_damaged = true;
    model_diagnose(database->importer->model,
                   DIAGNOSTIC(LOSS, "import", "damaged_table", .count = (int64_t)places),
                   "pages or rows of a table could not be read: %s", table);
}

static bool has_timed_rows(struct database *database, const char *table)
{
    if (!database_column(database, table, "start").exists &&
        !database_column(database, table, "timestamp").exists)
        return false;
    sqlite3_stmt *first =
        database_prepare(database, "SELECT 1 FROM main.\"%w\" NOT INDEXED", table);
    bool has_rows = first && sqlite3_step(first) == SQLITE_ROW;
    sqlite3_finalize(first);
    return has_rows;
}

void database_count_unread(struct database *database)
{
    static const struct repair unread = {SEVERITY_NOTE, "unread_table",
                                         "a table holds events that Tutti does not read"};
    for (size_t i = 0; i < database->tables.count; i++) {
        const char *table = database->table_names.entries.items[i].bytes;
        if (!database->tables.items[i].was_read && has_timed_rows(database, table))
            import_count_named(database->importer, &unread, table);
    }
}
