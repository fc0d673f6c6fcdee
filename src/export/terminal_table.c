/* Tables for people: aligned, in readable units, and no wider than the terminal. */
#include "base/text.h"
#include "base/units.h"
#include "export/table_writer.h"

enum {
    HELD_ROWS = 2000,
    GAP = 2,
    WANTED_TEXT_WIDTH = 32, /* columns are dropped before text is cut shorter than this */
    NARROWEST_TEXT = 8,
    WIDEST_PADDING = 120,
};

static void hold(struct table_writer *writer, size_t column)
{
    const char *text = arena_strdup(&writer->held_text, buffer_text(&writer->cell));
    *vec_push(&writer->held_cells) = text;
    size_t width = text_width(text);
    if (!writer->laid_out)
        writer->layout[column].width = MAX(writer->layout[column].width, width);
    writer->cell.count = 0;
}

void terminal_table_begin(struct table_writer *writer)
{
    writer->layout = xcalloc(writer->column_count, sizeof *writer->layout);
    writer->laid_out = false;
    for (size_t i = 0; i < writer->column_count; i++) {
        const struct column *column = &writer->columns[i];
        text_add_terminal(&writer->cell, column->name);
        /* Each cell has its own unit. */
        const char *unit = strstr(buffer_text(&writer->cell), " (");
        if (unit && column->type != COLUMN_PLAIN)
            writer->cell.count = (size_t)(unit - writer->cell.items);
        hold(writer, i);
        writer->layout[i].is_numeric = column->type != COLUMN_TEXT;
    }
}

static void format_cell(struct buffer *out, enum column_type type, const struct cell *cell)
{
    if (cell->type == CELL_NULL)
        return;
    if (cell->type == CELL_TEXT)
        text_add_terminal(out, cell->text);
    else if (type == COLUMN_NS)
        buffer_add_text(
            out, format_duration(cell->type == CELL_INT ? (double)cell->integer : cell->real).text);
    else if (type == COLUMN_COUNT && cell->type == CELL_INT)
        buffer_add_text(out, format_count(cell->integer).text);
    else
        table_add_number(out, type, cell);
    if (type == COLUMN_PERCENT)
        buffer_add_char(out, '%');
}

/* The table's width, if no text took more than `text_limit`. */
static size_t width_with(const struct table_writer *writer, size_t text_limit)
{
    size_t total = 0;
    for (const struct column_layout *column = writer->layout;
         column < writer->layout + writer->column_count; column++)
        if (!column->hidden)
            total += GAP + (column->is_numeric ? column->width : MIN(column->width, text_limit));
    return total - MIN(total, GAP);
}

static bool hide_a_column(struct table_writer *writer)
{
    struct column_layout *chosen = NULL;
    int highest = 0;
    for (size_t i = 0; i < writer->column_count; i++)
        if (!writer->layout[i].hidden && writer->columns[i].expendable > highest) {
            highest = writer->columns[i].expendable;
            chosen = &writer->layout[i];
        }
    if (chosen)
        chosen->hidden = true;
    return chosen;
}

static void lay_out(struct table_writer *writer)
{
    size_t room = writer->terminal_width, text_limit = room ? room : WIDEST_PADDING;
    while (room && width_with(writer, WANTED_TEXT_WIDTH) > room && hide_a_column(writer))
        ;
    while (room && text_limit > NARROWEST_TEXT && width_with(writer, text_limit) > room)
        text_limit--;
    for (size_t i = 0; i < writer->column_count; i++)
        if (!writer->layout[i].is_numeric)
            writer->layout[i].width = MIN(writer->layout[i].width, text_limit);
    writer->laid_out = true;
}

static void pad(struct buffer *out, size_t count)
{
    memset(buffer_grow(out, count), ' ', count);
}

/* Without texts, writes the rule under the header. */
static void write_line(struct table_writer *writer, const char *const *texts)
{
    struct buffer *out = &writer->output->pending;
    size_t owed = 0; /* spaces, written only if something follows */
    for (size_t i = 0; i < writer->column_count; i++) {
        const struct column_layout *column = &writer->layout[i];
        if (column->hidden)
            continue;
        size_t width = texts ? text_width(texts[i]) : column->width;
        size_t spare = column->width - MIN(width, column->width);
        owed += column->is_numeric ? spare : 0;
        if (width) {
            pad(out, owed);
            owed = 0;
        }
        if (!texts)
            memset(buffer_grow(out, width), '-', width);
        else if (writer->terminal_width && !column->is_numeric)
            text_add_clipped(out, texts[i], column->width);
        else
            buffer_add_text(out, texts[i]);
        owed += GAP + (column->is_numeric ? 0 : spare);
    }
    buffer_add_char(out, '\n');
}

static void write_held_rows(struct table_writer *writer)
{
    bool has_header = !writer->laid_out;
    if (has_header)
        lay_out(writer);
    for (size_t at = 0; at < writer->held_cells.count; at += writer->column_count) {
        write_line(writer, writer->held_cells.items + at);
        if (has_header && !at)
            write_line(writer, NULL);
    }
    writer->held_cells.count = 0;
    arena_free(&writer->held_text);
}

void terminal_table_row(struct table_writer *writer, const struct cell *cells)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        format_cell(&writer->cell, writer->columns[i].type, &cells[i]);
        hold(writer, i);
        if (cells[i].type == CELL_TEXT && !writer->laid_out)
            writer->layout[i].is_numeric = false;
    }
    if (writer->held_cells.count >= HELD_ROWS * writer->column_count)
        write_held_rows(writer);
}

void terminal_table_end(struct table_writer *writer)
{
    write_held_rows(writer);
    vec_free(&writer->held_cells);
    free(writer->layout);
}
