/* Every answer is a table of typed cells, which is passed to a sink row by row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a column's numbers mean, which decides how they are written. */
enum column_type {
    COLUMN_PLAIN, /* as they are */
    COLUMN_TEXT,
    COLUMN_COUNT,
    COLUMN_NS, /* a real has one decimal */
    COLUMN_PERCENT, /* one decimal */
};

struct column {
    const char *name;
    enum column_type type;
    int expendable; /* a narrow terminal drops the highest first; 0 is never dropped */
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

static inline struct cell cell_text(const char *text)
{
    return (struct cell){text ? CELL_TEXT : CELL_NULL, .text = text};
}

struct table_sink {
    /* The columns last until `end`; a row's text only for the call. */
    void (*begin)(struct table_sink *sink, const struct column *columns, size_t count);
    /* False asks for no more rows. */
    bool (*row)(struct table_sink *sink, const struct cell *cells);
    void (*end)(struct table_sink *sink);
};
