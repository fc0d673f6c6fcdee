/* A table of texts by id, of any size, with the recently used ones at hand. */
#pragma once

#include "import/sqlite/lookup.h"

struct string_table {
    struct database *database;
    const char *table, *id_column; /* the texts are in `value` */
    bool is_open;
    struct scan lookup;
    struct map texts; /* by id */
    struct arena recent, older;
    size_t recent_bytes;
};

/* The text whose id is in that column, or NULL. It outlasts the next few calls. */
const char *string_table_find(struct string_table *strings, const struct scan *scan, int column);
/* The same for a text that must be there: if it is not, that is counted, and a stand-in given. */
const char *string_table_name(struct string_table *strings, const struct scan *scan, int column);
void string_table_free(struct string_table *strings);
