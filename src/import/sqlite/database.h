/* Someone else's SQLite file. Only its plain tables are read: views, triggers, virtual tables and
 * generated columns are programs that the file defines, and count as absent. */
#pragma once

#include <sqlite3.h>

#include "import/importer.h"

struct database {
    struct importer *importer;
    sqlite3 *handle;
    struct interner tables; /* their names */
    VEC(bool) was_read; /* by table */
    uint64_t file_size, page_size;
    bool is_damaged;
    unsigned copy_count; /* of temporary tables */
};

enum column_role { COLUMN_ABSENT, COLUMN_PLAIN, COLUMN_FIRST_KEY };

/* Opens importer->path. False with importer->error. Close it either way. */
bool database_open(struct database *database, struct importer *importer);
void database_close(struct database *database);

bool database_has_table(const struct database *database, const char *table);
enum column_role database_column(struct database *database, const char *table, const char *column);

/* The format takes the format strings of sqlite3_mprintf. NULL if the statement is refused. */
sqlite3_stmt *database_prepare(struct database *database, const char *format, ...);

void database_count_damage(struct database *database, const char *table);
/* For a table that needs no reading, or has had it. */
void database_mark_read(struct database *database, const char *table);
/* Counts the other tables that hold timed rows. */
void database_count_unread(struct database *database);
