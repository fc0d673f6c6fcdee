/* SQLite virtual tables that read a report's rows where they lie. */
#pragma once

#include <sqlite3.h>

#include "model/report.h"

bool event_tables_create(sqlite3 *db, struct store *store);
