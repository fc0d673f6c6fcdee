/* Rows of CSV, as programs write it and as spreadsheets save it again. */
#pragma once

#include "import/reader.h"

#define CSV_ROW_LIMIT (4 * MIB) /* a quote that is still open by then ends the row */
#define CSV_FIELD_LIMIT 1024

struct csv_row {
    struct buffer text; /* the fields, each followed by a NUL */
    VEC(size_t) starts;
    size_t filled; /* the number of fields up to the last that is not empty */
    bool in_quotes; /* it ended there, so its last field is not whole */
    bool lacks_newline;
};

/* Splits one line. */
void csv_split(struct csv_row *row, const char *line, char separator);
/* The same for the line just read, taking more lines while a quote is open. */
void csv_read(struct csv_row *row, struct reader *reader, const char *line, bool is_whole,
              char separator);
void csv_row_free(struct csv_row *row);

/* Without quotes, or the blanks around them. Empty past the last. */
static inline const char *csv_field(const struct csv_row *row, size_t index)
{
    return index < row->starts.count ? row->text.items + row->starts.items[index] : "";
}

enum csv_number {
    CSV_NO_NUMBER,
    CSV_EXACT,
    CSV_REFORMATTED, /* with grouped digits, decimals or an exponent, but exact */
    CSV_ROUNDED, /* digits are missing, as in 8.81933E+15 */
};

/* For a column that is known to hold integers, which settles what 1.234 and 1,234 mean. */
enum csv_number csv_integer(const char *field, int64_t *value);
