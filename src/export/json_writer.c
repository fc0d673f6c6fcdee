#include "export/json_writer.h"

#include <inttypes.h>

#include "base/text.h"
#include "export/output.h"

#define LARGEST_EXACT_DOUBLE (INT64_C(1) << 53)
#define TABLE_BYTES (32 * MIB)

static void begin_value(struct buffer *out, const char *key)
{
    if (out->count && vec_last(out) != '{' && vec_last(out) != '[')
        buffer_add_char(out, ',');
    if (key) {
        text_add_json(out, key);
        buffer_add_char(out, ':');
    }
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    begin_value(out, key);
    buffer_add_char(out, bracket);
}

void json_add_int(struct buffer *out, const char *key, int64_t value)
{
    begin_value(out, key);
    buffer_add_decimal(out, value);
}

void json_add_real(struct buffer *out, const char *key, double value)
{
    begin_value(out, key);
    output_json_real(out, value);
}

void json_add_bool(struct buffer *out, const char *key, bool value)
{
    begin_value(out, key);
    buffer_add_text(out, value ? "true" : "false");
}

void json_add_text(struct buffer *out, const char *key, const char *text)
{
    begin_value(out, key);
    if (text)
        text_add_json(out, text);
    else
        buffer_add_text(out, "null");
}

void json_add_cell(struct buffer *out, const char *key, struct cell cell)
{
    if (cell.type == CELL_REAL) {
        json_add_real(out, key, cell.real);
    } else if (cell.type != CELL_INT) {
        json_add_text(out, key, cell.type == CELL_TEXT ? cell.text : NULL);
    } else if (cell.integer >= -LARGEST_EXACT_DOUBLE && cell.integer <= LARGEST_EXACT_DOUBLE) {
        json_add_int(out, key, cell.integer);
    } else {
        begin_value(out, key);
        buffer_format(out, "\"%" PRId64 "\"", cell.integer);
    }
}

static void begin_table(struct table_sink *sink, const struct column *columns, size_t count)
{
    static const char *const types[] = {
        [COLUMN_PLAIN] = "plain",      [COLUMN_TEXT] = "text",           [COLUMN_TREE] = "tree",
        [COLUMN_DIMENSIONS] = "text",  [COLUMN_COUNT] = "count",         [COLUMN_NS] = "ns",
        [COLUMN_PERCENT] = "percent",  [COLUMN_TIMESTAMP] = "timestamp", [COLUMN_BYTES] = "bytes",
        [COLUMN_BYTES_PER_S] = "rate",
    };
    struct json_table *table = (struct json_table *)sink;
    table->column_count = count;
    json_open(table->out, "columns", '[');
    for (const struct column *column = columns; column < columns + count; column++) {
        json_open(table->out, NULL, '{');
        json_add_text(table->out, "name", column->name);
        json_add_text(table->out, "type", types[column->type]);
        json_add_text(table->out, "help", column->help);
        json_close(table->out, '}');
    }
    json_close(table->out, ']');
    json_open(table->out, "rows", '[');
}

static bool add_row(struct table_sink *sink, const struct cell *cells)
{
    struct json_table *table = (struct json_table *)sink;
    table->is_cut = table->rows == table->row_limit || table->out->count > TABLE_BYTES;
    if (table->is_cut)
        return false;
    table->rows++;
    json_open(table->out, NULL, '[');
    for (size_t i = 0; i < table->column_count; i++)
        json_add_cell(table->out, NULL, cells[i]);
    json_close(table->out, ']');
    return true;
}

static void end_table(struct table_sink *sink)
{
    struct json_table *table = (struct json_table *)sink;
    json_close(table->out, ']');
    json_add_bool(table->out, "cut", table->is_cut);
}

struct json_table json_table(struct buffer *out, size_t row_limit)
{
    return (struct json_table){{begin_table, add_row, end_table}, out, row_limit};
}
