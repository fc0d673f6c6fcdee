/* The small SQL tables. They are ordinary ones, so SQLite can index them for any join. */
#pragma once

#include <sqlite3.h>

#include "model/report.h"

bool catalog_tables_create(sqlite3 *db);
/* 0 if it is not one of them. */
unsigned catalog_table_bit(const char *name);
bool catalog_tables_fill(sqlite3 *db, struct store *store, unsigned table_bits);
