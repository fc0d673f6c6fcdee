/* Writing JSON into a buffer. Commas come by themselves; a key is NULL within an array. */
#pragma once

#include "analysis/table.h"
#include "base/buffer.h"

void json_open(struct buffer *out, const char *key, char bracket);
void json_add_int(struct buffer *out, const char *key, int64_t value);
void json_add_real(struct buffer *out, const char *key, double value);
void json_add_bool(struct buffer *out, const char *key, bool value);
/* NULL gives null. */
void json_add_text(struct buffer *out, const char *key, const char *text);
/* An integer that a double cannot hold becomes a string. */
void json_add_cell(struct buffer *out, const char *key, struct cell cell);

static inline void json_close(struct buffer *out, char bracket)
{
    buffer_add_char(out, bracket);
}

/* Adds "columns", "rows" and "cut" to the object that is open. */
struct json_table {
    struct table_sink sink;
    struct buffer *out;
    size_t row_limit, rows, column_count;
    bool is_cut;
};

struct json_table json_table(struct buffer *out, size_t row_limit);
