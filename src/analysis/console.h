/* The lines of the program's output, in order of time. */
#pragma once

#include "analysis/input.h"
#include "analysis/table.h"

struct console_query {
    const char *stream; /* only this one; empty for both */
    const char *text; /* that lines contain, in any case; may be empty */
    int64_t skipped, limit;
    bool has_ids; /* in one more column */
};

bool series_has_console_lines(const struct store *store, const struct series *series);

/* Writes the lines that are asked for. Gives how many match in all. */
int64_t console_write(const struct analysis_input *input, const struct console_query *query,
                      struct table_sink *sink);
void report_console(const struct analysis_input *input, struct table_sink *sink);
