#include "export/table_writer.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

/* Halves go away from zero. The product is exact, so a double just under a half stays under it. */
static double rounded(double value, int scale)
{
    return (double)roundl((long double)value * scale) / scale;
}

void table_add_number(struct buffer *out, enum column_type type, const struct cell *cell)
{
    if ((type == COLUMN_BYTES || type == COLUMN_BYTES_PER_S) && isfinite(cell_number(cell)))
        buffer_format(out, "%.3f", rounded(cell_number(cell) / 1e6, 1000));
    else if (cell->type == CELL_INT)
        buffer_add_decimal(out, cell->integer);
    else if (type == COLUMN_NS || type == COLUMN_PERCENT || type == COLUMN_COUNT)
        buffer_format(out, "%.1f", rounded(cell->real, 10));
    else
        buffer_add_text(out, isfinite(cell->real) ? format_real(cell->real).text
                             : cell->real < 0     ? "-9e999"
                                                  : "9e999");
}

static void add_csv_text(struct table_writer *writer, const char *text)
{
    if (writer->terminal_width) {
        writer->cell.count = 0;
        text_add_terminal(&writer->cell, text);
        text = buffer_text(&writer->cell);
    }
    text_add_csv(&writer->output->pending, text);
}

/* Dashes and then a colon, as in "--:name", cannot begin a formula: the colon has no left operand.
 * So that goes without the apostrophe, while "--domain:name" keeps it. */
static void add_csv_tree(struct table_writer *writer, const char *text)
{
    struct buffer *out = &writer->output->pending;
    size_t start = out->count, dashes = strspn(text, "-");
    add_csv_text(writer, text);
    if (dashes && text[dashes] == ':') {
        size_t guard = start + (out->items[start] == '"');
        memmove(out->items + guard, out->items + guard + 1, --out->count - guard);
    }
}

static void write_csv_row(struct table_writer *writer, const struct cell *cells)
{
    struct buffer *out = &writer->output->pending;
    size_t start = out->count;
    for (size_t i = 0; i < writer->column_count; i++) {
        if (i)
            buffer_add_char(out, ',');
        if (!cells)
            add_csv_text(writer, writer->columns[i].name);
        else if (cells[i].type == CELL_TEXT && writer->columns[i].type == COLUMN_TREE)
            add_csv_tree(writer, cells[i].text);
        else if (cells[i].type == CELL_TEXT)
            add_csv_text(writer, cells[i].text);
        else if (cells[i].type != CELL_NULL)
            table_add_number(out, writer->columns[i].type, &cells[i]);
    }
    /* Readers take an empty line for no row at all. */
    buffer_add_text(out, out->count == start ? "\"\"\n" : "\n");
}

/* A name that came before gets ":1", ":2" and so on, since an object's keys must differ. */
static void make_json_keys(struct table_writer *writer)
{
    writer->json_keys = xcalloc(writer->column_count, sizeof *writer->json_keys);
    for (size_t i = 0; i < writer->column_count; i++) {
        size_t repeats = 0;
        for (size_t k = 0; k < i; k++)
            repeats += strcmp(writer->columns[k].name, writer->columns[i].name) == 0;
        char *name = xformat("%s%s%.0zu", writer->columns[i].name, repeats ? ":" : "", repeats);
        struct buffer key = {0};
        buffer_add_text(&key, i ? ", " : "");
        text_add_json(&key, name);
        buffer_add_text(&key, ": ");
        writer->json_keys[i] = buffer_text(&key);
        free(name);
    }
}

static void write_json_row(struct table_writer *writer, const struct cell *cells)
{
    struct buffer *out = &writer->output->pending;
    buffer_add_text(out, writer->row_count ? ",\n{" : "[\n{");
    for (size_t i = 0; i < writer->column_count; i++) {
        buffer_add_text(out, writer->json_keys[i]);
        if (cells[i].type == CELL_NULL)
            buffer_add_text(out, "null");
        else if (cells[i].type == CELL_TEXT)
            text_add_json(out, cells[i].text);
        else
            table_add_number(out, writer->columns[i].type, &cells[i]);
    }
    buffer_add_char(out, '}');
}

static void begin_table(struct table_sink *sink, const struct column *columns, size_t count)
{
    struct table_writer *writer = (struct table_writer *)sink;
    writer->columns = columns;
    writer->column_count = count;
    writer->row_count = 0;
    if (writer->format == FORMAT_CSV)
        write_csv_row(writer, NULL);
    else if (writer->format == FORMAT_JSON)
        make_json_keys(writer);
    else
        terminal_table_begin(writer);
}

static bool write_row(struct table_sink *sink, const struct cell *cells)
{
    struct table_writer *writer = (struct table_writer *)sink;
    if (writer->format == FORMAT_CSV)
        write_csv_row(writer, cells);
    else if (writer->format == FORMAT_JSON)
        write_json_row(writer, cells);
    else
        terminal_table_row(writer, cells);
    writer->row_count++;
    return output_step(writer->output);
}

static void end_table(struct table_sink *sink)
{
    struct table_writer *writer = (struct table_writer *)sink;
    if (writer->format == FORMAT_JSON) {
        buffer_add_text(&writer->output->pending, writer->row_count ? "\n]\n" : "[]\n");
        for (size_t i = 0; i < writer->column_count; i++)
            free(writer->json_keys[i]);
        free(writer->json_keys);
    } else if (writer->format == FORMAT_TABLE) {
        terminal_table_end(writer);
    }
    vec_free(&writer->cell);
    output_flush(writer->output);
}

void table_writer_init(struct table_writer *writer, struct output *output, enum table_format format,
                       size_t terminal_width)
{
    *writer = (struct table_writer){
        .sink = {begin_table, write_row, end_table},
        .output = output,
        .format = format,
        .terminal_width = terminal_width,
    };
}
