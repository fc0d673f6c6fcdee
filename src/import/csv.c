#include "import/csv.h"

#include "import/number.h"

static const char *skip_padding(const char *at, char separator)
{
    while (*at != separator && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* Some writers do not double the quotes within a field, so one closes it only at its end. */
static const char *take_quoted(struct csv_row *row, const char *at, char separator)
{
    for (; *at; at++) {
        const char *next = *at == '"' ? skip_padding(at + 1, separator) : NULL;
        if (next && (!*next || *next == separator)) {
            row->in_quotes = false;
            return next;
        }
        at += at[0] == '"' && at[1] == '"';
        buffer_add_char(&row->text, *at);
    }
    return at;
}

/* The last field that there is room for takes the rest of the line. */
static const char *take_plain(struct csv_row *row, const char *at, char separator)
{
    const char *end = strchrnul(at, row->starts.count < CSV_FIELD_LIMIT ? separator : '\0');
    size_t size = (size_t)(end - at);
    while (size && (at[size - 1] == ' ' || at[size - 1] == '\t' || at[size - 1] == separator))
        size--;
    buffer_add(&row->text, at, size);
    return end;
}

static void add_line(struct csv_row *row, const char *at, char separator)
{
    do {
        if (!row->in_quotes) {
            *vec_push(&row->starts) = row->text.count;
            at = skip_padding(at, separator);
            row->in_quotes = *at == '"' && row->starts.count < CSV_FIELD_LIMIT;
            at += row->in_quotes;
        }
        at = row->in_quotes ? take_quoted(row, at, separator) : take_plain(row, at, separator);
        if (row->text.count > vec_last(&row->starts))
            row->filled = row->starts.count;
        buffer_add_char(&row->text, '\0');
    } while (*at++);
}

void csv_split(struct csv_row *row, const char *line, char separator)
{
    row->text.count = row->starts.count = row->filled = 0;
    row->in_quotes = false;
    add_line(row, line, separator);
}

void csv_read(struct csv_row *row, struct reader *reader, const char *line, bool is_whole,
              char separator)
{
    csv_split(row, line, separator);
    while (row->in_quotes && row->text.count < CSV_ROW_LIMIT &&
           (line = reader_line(reader, &is_whole))) {
        vec_last(&row->text) = '\n';
        add_line(row, line, separator);
    }
    row->lacks_newline = !is_whole;
}

void csv_row_free(struct csv_row *row)
{
    vec_free(&row->text);
    vec_free(&row->starts);
}

enum { LONGEST_NUMBER = 64 };

static bool is_decimal_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The size of the mark between groups of digits that the text starts with, or 0. */
static size_t group_mark_size(const char *text)
{
    static const char *const marks[] = {",",    ".",      " ",      "'",      "_",
                                        "\xa0", "\u00a0", "\u2009", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    return 0;
}

/* Copies the digits before any decimals, and gives what follows them. Groups have three digits,
 * or in India two before the last, and one kind of mark. */
static const char *ungroup(const char *at, char *digits, size_t *count)
{
    const char *mark = NULL;
    for (;;) {
        while (is_decimal_digit(*at))
            digits[(*count)++] = *at++;
        size_t size = group_mark_size(at), group = strspn(at + size, "0123456789");
        bool is_group = group == 3 || (group == 2 && at[size + group] == *at);
        if (!size || !is_group || (mark ? *mark != *at : *count > 3))
            return at;
        mark = at;
        at += size;
    }
}

static enum csv_number read_reformatted(const char *field, int64_t *value)
{
    char plain[LONGEST_NUMBER + 1];
    size_t size = 0;
    const char *exponent = strpbrk(field, "eE");
    const char *rest = exponent ? field : ungroup(field, plain, &size);
    int64_t digits = 0;
    for (; *rest; rest++) {
        plain[size++] = (char)(*rest == ',' ? '.' : *rest);
        digits += exponent && rest < exponent && is_decimal_digit(*rest);
    }
    if (!number_scaled(view_of(plain, size), 0, value))
        return CSV_NO_NUMBER;
    for (int64_t left = *value; exponent && left; left /= 10)
        digits--;
    return digits < 0 ? CSV_ROUNDED : CSV_REFORMATTED;
}

enum csv_number csv_integer(const char *field, int64_t *value)
{
    size_t size = strlen(field);
    if (strspn(field, "-0123456789") == size)
        return number_scaled(view_of(field, size), 0, value) ? CSV_EXACT : CSV_NO_NUMBER;
    if (size > LONGEST_NUMBER)
        return CSV_NO_NUMBER;

    /* '123 and ="123" keep a spreadsheet from rounding. */
    char bare[LONGEST_NUMBER + 1] = "";
    bool is_formula = size > 3 && strncmp(field, "=\"", 2) == 0 && field[size - 1] == '"';
    size_t before = is_formula ? 2 : *field == '\'';
    memcpy(bare, field + before, size - before - is_formula);
    return read_reformatted(bare, value);
}
