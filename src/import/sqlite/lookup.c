#include "import/sqlite/lookup.h"

/* Finalizes the statement. */
static bool run_once(sqlite3_stmt *statement)
{
    bool is_done = statement && sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_finalize(statement);
    return is_done;
}

static void bind_value(sqlite3_stmt *statement, int slot, const struct value *value)
{
    if (value->type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, slot, value->integer);
    else if (value->type == SQLITE_FLOAT)
        sqlite3_bind_double(statement, slot, value->real);
    else if (value->type == SQLITE_TEXT)
        sqlite3_bind_text(statement, slot, value->bytes, (int)value->size, SQLITE_STATIC);
    else if (value->type == SQLITE_BLOB)
        sqlite3_bind_blob(statement, slot, value->bytes, (int)value->size, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, slot);
}

static bool fill_copy(struct database *database, const char *table, struct columns columns,
                      sqlite3_stmt *insert)
{
    bool is_whole = insert;
    struct scan scan = scan_table(database, table, columns);
    while (is_whole && scan_next(&scan)) {
        for (int i = 0; i < (int)columns.count; i++)
            bind_value(insert, i + 1, &scan.values[i]);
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
    if (!database_table(database, table)) {
        import_count_named(database->importer, &repair_missing_table, table);
        return (struct scan){database, table};
    }
    const char *key = columns.names[0];
    /* A copy also gets round damage to the index. */
    bool needs_copy = !database_column(database, table, key).leads_key || database->is_damaged;
    char *sql;
    struct scan lookup = scan_describe(database, table, columns, needs_copy, &sql);
    lookup.is_preview = false;
    lookup.statement =
        needs_copy
            ? prepare_on_copy(database, table, columns)
            : database_prepare(database, "SELECT %s FROM main.[%s] WHERE [%s] = ? ORDER BY 2 DESC",
                               sql, table, key);
    free(sql);
    database_count_damage(database, table, !lookup.statement);
    return lookup;
}

void lookup_seek(struct scan *lookup, int64_t key)
{
    sqlite3_reset(lookup->statement);
    sqlite3_bind_int64(lookup->statement, 1, key);
    lookup->rows_read = 0;
}
