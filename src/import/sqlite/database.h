/* Someone else's SQLite file. Only its plain tables are read: views, triggers, virtual tables and
 * generated columns are programs that the file defines, and count as absent. */
#pragma once

#include "import/importer.h"
#include "import/sqlite/pages.h"

struct stored_table {
    uint32_t root; /* its first page */
    bool was_read;
};

struct database {
    struct importer *importer;
    sqlite3 *handle;
    struct page_file file;
    struct interner table_names;
    VEC(struct stored_table) tables; /* by name */
    bool is_damaged;
    unsigned copy_count; /* of temporary tables */
    char number_text[32];
};

struct column {
    bool exists;
    bool leads_key; /* the table's primary key begins with it */
    bool is_rowid; /* where a row holds NULL for it */
    int position; /* in a stored row; -1 if only SQLite can tell its value */
};

/* Opens importer->path. False with importer->error. Close it either way. */
bool database_open(struct database *database, struct importer *importer);
void database_close(struct database *database);

/* NULL if there is none. */
struct stored_table *database_table(const struct database *database, const char *table);
struct column database_column(struct database *database, const char *table, const char *column);

/* The format takes the format strings of sqlite3_mprintf. NULL if the statement is refused. */
sqlite3_stmt *database_prepare(struct database *database, const char *format, ...);

void database_count_damage(struct database *database, const char *table, uint64_t places);
/* Counts the tables that were not read, and hold timed rows. */
void database_count_unread(struct database *database);
