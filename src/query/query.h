/* Read-only SQL over a report. docs/sql.md describes the tables. */
#pragma once

#include "analysis/table.h"
#include "model/report.h"

/* Runs one statement. If it fails after its first rows, the sink has been ended all the same.
 * Its parameters :from and :to are the bounds of the window. */
bool query_run(struct store *store, const char *sql, struct filter window, struct table_sink *sink,
               struct error *error);
