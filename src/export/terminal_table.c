/* Tables for people: aligned, in readable units, and no wider than the terminal. */
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "export/table_writer.h"

enum {
    HELD_ROWS = 2000,
    GAP = 2,
    WANTED_TEXT_WIDTH = 40, /* columns are dropped before text is cut shorter than this */
    MINOR_COLUMN = 3, /* those this expendable go before text gets less than half the terminal */
    NARROWEST_TEXT = 8,
    WIDEST_PADDING = 120,
    WIDEST_QUANTITY = sizeof "1.23 ms" - 1,
    WIDEST_RATE = sizeof "1.23 GB/s" - 1,
    SPARE_DIGITS = 2,
    LARGEST_PERCENT = 9999, /* more is growth from next to nothing */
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
        writer->layout[i].is_numeric = column->type != COLUMN_TEXT && column->type != COLUMN_TREE;
    }
}

/* With all its digits, since neighbouring events may differ only in the last. */
static void add_timestamp(struct buffer *out, int64_t ns)
{
    buffer_format(out, "%s%lld.%09lld s", ns < 0 ? "-" : "", llabs(ns / NS_PER_S),
                  llabs(ns % NS_PER_S));
}

static void add_dimensions(struct buffer *out, const char *text)
{
    for (size_t size; *(text += strspn(text, " ")); text += size) {
        size = strcspn(text, " ");
        buffer_format(out, "%.*s%s", (int)size, text, text[size] ? "×" : "");
    }
}

static void format_cell(struct buffer *out, enum column_type type, const struct cell *cell)
{
    if (cell->type == CELL_NULL)
        return;
    if (type == COLUMN_DIMENSIONS)
        add_dimensions(out, cell->text);
    else if (cell->type == CELL_TEXT)
        text_add_terminal(out, cell->text);
    else if (type == COLUMN_NS)
        buffer_add_text(out, format_duration(cell_number(cell)).text);
    else if (type == COLUMN_BYTES || type == COLUMN_BYTES_PER_S)
        buffer_add_text(out, format_bytes(cell_number(cell)).text);
    else if (type == COLUMN_TIMESTAMP && cell->type == CELL_INT)
        add_timestamp(out, cell->integer);
    else if (type == COLUMN_COUNT && cell->type == CELL_INT)
        buffer_add_text(out, format_count(cell->integer).text);
    else if (type == COLUMN_PERCENT && cell_number(cell) > LARGEST_PERCENT)
        buffer_format(out, ">%d", LARGEST_PERCENT);
    else
        table_add_number(out, type, cell);
    buffer_add_text(out, type == COLUMN_PERCENT ? "%" : type == COLUMN_BYTES_PER_S ? "/s" : "");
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

/* Columns that are equally expendable go together. */
static bool hide_columns(struct table_writer *writer, int least_expendable)
{
    int highest = 0;
    for (size_t i = 0; i < writer->column_count; i++)
        if (!writer->layout[i].hidden)
            highest = MAX(highest, writer->columns[i].expendable);
    for (size_t i = 0; highest >= least_expendable && i < writer->column_count; i++)
        writer->layout[i].hidden |= writer->columns[i].expendable == highest;
    return highest >= least_expendable;
}

/* Rows that have not been seen yet may have longer numbers and text. */
static void leave_room(struct table_writer *writer)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        struct column_layout *column = &writer->layout[i];
        enum column_type type = writer->columns[i].type;
        if (type == COLUMN_NS || type == COLUMN_BYTES || type == COLUMN_BYTES_PER_S)
            column->width =
                MAX(column->width, type == COLUMN_BYTES_PER_S ? WIDEST_RATE : WIDEST_QUANTITY);
        else if (column->is_numeric)
            column->width += SPARE_DIGITS;
        else if (writer->terminal_width && writer->columns[i].type != COLUMN_PLAIN &&
                 !writer->columns[i].expendable)
            column->width = MAX(column->width, WANTED_TEXT_WIDTH);
    }
}

static void lay_out(struct table_writer *writer)
{
    size_t room = writer->terminal_width, text_limit = room ? room : WIDEST_PADDING;
    while (room && width_with(writer, room / 2) > room && hide_columns(writer, MINOR_COLUMN))
        ;
    while (room && width_with(writer, WANTED_TEXT_WIDTH) > room && hide_columns(writer, 1))
        ;
    while (room && text_limit > NARROWEST_TEXT && width_with(writer, text_limit) > room)
        text_limit--;
    for (size_t i = 0; i < writer->column_count; i++)
        if (!writer->layout[i].is_numeric)
            writer->layout[i].width = MIN(writer->layout[i].width, text_limit);
    writer->spare_width = room - MIN(room, width_with(writer, text_limit));
    writer->laid_out = true;
}

static void pad(struct buffer *out, size_t count)
{
    memset(buffer_grow(out, count), ' ', count);
}

/* A template is cut in the middle, since its last arguments are what tells it from its kin. */
static void add_fitted(struct buffer *out, const char *text, size_t width)
{
    const char *end = strchr(text, '\0'), *tail = end;
    if (text_width(text) > width && end[-1] == '>')
        while (tail > text && (size_t)(end - tail) < width / 2 && !(tail[-1] & 0x80))
            tail--;
    text_add_clipped(out, text, width - (size_t)(end - tail));
    buffer_add_text(out, tail);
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
        bool is_last = i + 1 == writer->column_count;
        size_t spare = column->width - MIN(width, column->width);
        owed += column->is_numeric ? spare : 0;
        if (width) {
            pad(out, owed);
            owed = 0;
        }
        if (!texts)
            memset(buffer_grow(out, width), '-', width);
        else if (writer->terminal_width && !column->is_numeric)
            add_fitted(out, texts[i], column->width + (is_last ? writer->spare_width : 0));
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
        if (cells[i].type == CELL_TEXT && writer->columns[i].type != COLUMN_DIMENSIONS &&
            !writer->laid_out)
            writer->layout[i].is_numeric = false;
    }
    if (writer->held_cells.count < HELD_ROWS * writer->column_count)
        return;
    if (!writer->laid_out)
        leave_room(writer);
    write_held_rows(writer);
}

void terminal_table_end(struct table_writer *writer)
{
    write_held_rows(writer);
    vec_free(&writer->held_cells);
    free(writer->layout);
}
