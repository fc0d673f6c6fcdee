#include "import/sqlite/database.h"

#include <ctype.h>
#include <endian.h>
#include <stdio.h>
#include <sys/stat.h>

enum { HEADER_PAGE_SIZE = 16, HEADER_PAGE_COUNT = 28, HEADER_BYTES = 100 };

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

static uint64_t size_of_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void check_size(struct database *database)
{
    const char *path = database->importer->path;
    unsigned char header[HEADER_BYTES] = {0};
    FILE *file = fopen(path, "rbe");
    bool is_whole = file && fread(header, sizeof header, 1, file) == 1;
    if (file)
        fclose(file);
    uint32_t page_count;
    memcpy(&page_count, header + HEADER_PAGE_COUNT, sizeof page_count);
    /* Big-endian, but the largest size, 65536, is written as 1. */
    database->page_size = header[HEADER_PAGE_SIZE] << 8 | header[HEADER_PAGE_SIZE + 1] << 16;
    database->file_size = size_of_file(path);
    if (!is_whole || be32toh(page_count) * database->page_size > database->file_size) {
        database->is_damaged = true;
        import_count(database->importer, &repair_cut_short, 1);
    }
}

static void check_log(struct importer *importer)
{
    static const struct repair unread_log = {
        SEVERITY_WARNING, "unread_log",
        "the database has a -wal file, whose changes were not read; close the program that has it "
        "open"};
    char *log = xformat("%s-wal", importer->path);
    import_count(importer, &unread_log, size_of_file(log) > 0);
    free(log);
}

static void list_tables(struct database *database)
{
    sqlite3_stmt *listing = database_prepare(
        database, "SELECT name, type = 'table' AND rootpage > 0 FROM main.sqlite_master");
    int status = SQLITE_CORRUPT;
    /* A damaged tree can lead to the same rows without end. */
    for (uint64_t i = 0; listing && i < database->file_size; i++) {
        if ((status = sqlite3_step(listing)) != SQLITE_ROW)
            break;
        const char *name = (const char *)sqlite3_column_text(listing, 0);
        if (name && sqlite3_column_int(listing, 1))
            interner_add(&database->tables, name, strlen(name), NULL);
    }
    sqlite3_finalize(listing);
    vec_extend(&database->was_read, database->tables.entries.count);
    if (status != SQLITE_DONE)
        database_count_damage(database, "sqlite_master");
}

bool database_open(struct database *database, struct importer *importer)
{
    *database = (struct database){.importer = importer};
    char *uri = immutable_uri(importer->path);
    int status = sqlite3_open_v2(
        uri, &database->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    free(uri);
    if (status != SQLITE_OK)
        return fail(importer->error, "SQLite cannot open it: %s", sqlite3_errstr(status));
    distrust(database->handle);
    check_size(database);
    check_log(importer);
    list_tables(database);
    return true;
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    interner_free(&database->tables);
    vec_free(&database->was_read);
}

bool database_has_table(const struct database *database, const char *table)
{
    return interner_find(&database->tables, table, strlen(table)) != INTERNER_ABSENT;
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

enum column_role database_column(struct database *database, const char *table, const char *column)
{
    enum { INFO_NAME = 1, INFO_KEY_POSITION = 5 };
    if (!database_has_table(database, table))
        return COLUMN_ABSENT;
    enum column_role role = COLUMN_ABSENT;
    /* This leaves generated columns out. */
    sqlite3_stmt *info = database_prepare(database, "PRAGMA main.table_info(%Q)", table);
    while (info && !role && sqlite3_step(info) == SQLITE_ROW)
        if (sqlite3_stricmp((const char *)sqlite3_column_text(info, INFO_NAME), column) == 0)
            role =
                sqlite3_column_int(info, INFO_KEY_POSITION) == 1 ? COLUMN_FIRST_KEY : COLUMN_PLAIN;
    sqlite3_finalize(info);
    return role;
}

void database_count_damage(struct database *database, const char *table)
{
    static const struct repair damaged = {SEVERITY_LOSS, "damaged_table",
                                          "parts of a table could not be read"};
    database->is_damaged = true;
    import_count_named(database->importer, &damaged, table);
}

void database_mark_read(struct database *database, const char *table)
{
    uint32_t index = interner_find(&database->tables, table, strlen(table));
    if (index != INTERNER_ABSENT)
        database->was_read.items[index] = true;
}

static bool has_timed_rows(struct database *database, const char *table)
{
    if (!database_column(database, table, "start") &&
        !database_column(database, table, "timestamp"))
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
    for (size_t i = 0; i < database->was_read.count; i++) {
        const char *table = database->tables.entries.items[i].bytes;
        if (!database->was_read.items[i] && has_timed_rows(database, table))
            import_count_named(database->importer, &unread, table);
    }
}
