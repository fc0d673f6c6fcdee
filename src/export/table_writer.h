/* Tables as text: for a terminal, as CSV, or as a JSON array of objects. */
#pragma once

#include "analysis/table.h"
#include "base/arena.h"
#include "export/output.h"

enum table_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

struct column_layout {
    size_t width;
    bool is_numeric, hidden;
};

struct table_writer {
    struct table_sink sink;
    struct output *output;
    enum table_format format;
    size_t terminal_width; /* 0 if the output is no terminal */

    const struct column *columns;
    size_t column_count, row_count;
    char **json_keys;
    /* A terminal table holds back its first rows, to lay its columns out by them. */
    struct column_layout *layout;
    VEC(const char *) held_cells;
    struct arena held_text;
    bool laid_out;
    size_t spare_width; /* what the last column may take beyond its own */
    struct buffer cell;
};

/* The writer's sink takes any number of tables, one after another. */
void table_writer_init(struct table_writer *writer, struct output *output, enum table_format format,
                       size_t terminal_width);

/* For table_writer.c. */
void terminal_table_begin(struct table_writer *writer);
void terminal_table_row(struct table_writer *writer, const struct cell *cells);
void terminal_table_end(struct table_writer *writer);
/* A number as CSV and JSON have it. */
void table_add_number(struct buffer *out, enum column_type type, const struct cell *cell);
