/* A table's rows by the value of one column. */
#pragma once

#include "import/sqlite/scan.h"

/* The first column is the key, and the rows of a key come in descending order of the second. Unless
 * the table has that key already, this makes an indexed copy in a temporary file. */
struct scan lookup_open(struct database *database, const char *table, struct columns columns);
void lookup_seek(struct scan *lookup, int64_t key);

/* Unlike scan_next, this never closes the scan. */
static inline bool lookup_next(struct scan *lookup)
{
    return scan_step_statement(lookup);
}
