/* Every answer is a table of typed cells, which is passed to a sink row by row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a column's numbers mean, which decides how they are written. */
enum column_type {
    COLUMN_PLAIN, /* as they are */
    COLUMN_TEXT,
    COLUMN_TREE, /* text, after two dashes for each level */
    COLUMN_DIMENSIONS, /* text: numbers between spaces */
    COLUMN_COUNT, /* a real has one decimal, here and in the next two */
    COLUMN_NS,
    COLUMN_PERCENT,
    COLUMN_TIMESTAMP, /* whole nanoseconds */
    COLUMN_BYTES, /* CSV and JSON have megabytes, with three decimals */
    COLUMN_BYTES_PER_S, /* likewise */
};

struct column {
    const char *name;
    enum column_type type;
    int expendable; /* a narrow terminal drops the highest first; 0 is never dropped */
    const char *help; /* may be NULL */
};

enum cell_type { CELL_NULL, CELL_INT, CELL_REAL, CELL_TEXT };

struct cell {
    enum cell_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static inline struct cell cell_int(int64_t value)
{
    return (struct cell){CELL_INT, .integer = value};
}

static inline struct cell cell_real(double value)
{
    return (struct cell){CELL_REAL, .real = value};
}

/* For numbers that are negative only where they are absent. */
static inline struct cell cell_if_known(int64_t value)
{
    return (struct cell){value < 0 ? CELL_NULL : CELL_INT, .integer = value};
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){text ? CELL_TEXT : CELL_NULL, .text = text};
}

static inline double cell_number(const struct cell *cell)
{
    return cell->type == CELL_INT ? (double)cell->integer : cell->real;
}

struct table_sink {
    /* The columns last until `end`; a row's text only for the call. */
    void (*begin)(struct table_sink *sink, const struct column *columns, size_t count);
    /* False asks for no more rows. */
    bool (*row)(struct table_sink *sink, const struct cell *cells);
    void (*end)(struct table_sink *sink);
};
