/* The rows of a table, straight from the file's pages (sqlite.org/fileformat.html). SQLite's own
 * cost for each column of each row would be most of an import, and it stops at the first damage. */
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"

#define PAGE_DEPTH_LIMIT 20 /* of a table's tree, as in SQLite */

struct page_file {
    int fd;
    uint64_t size;
    uint32_t page_size, usable_size; /* 0 if the header is not valid */
    bool is_utf8, is_cut_short;
    uint64_t bytes_read;
};

struct value {
    int type; /* SQLITE_NULL and so on */
    uint32_t size;
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
};

struct page_cursor {
    struct page_file *file;
    struct page_level {
        uint8_t *bytes;
        uint32_t header, cell_count, next_cell;
    } levels[PAGE_DEPTH_LIMIT];
    size_t depth;
    uint64_t pages_left; /* a damaged tree can lead to the same pages without end */
    int64_t rowid;
    struct buffer long_record;
    uint64_t damage_count; /* pages and rows that were skipped */
};

/* Takes over the descriptor. */
void page_file_open(struct page_file *file, int fd);

/* For a table that has row ids. */
struct page_cursor *page_cursor_open(struct page_file *file, uint32_t root);
/* Gives the first `count` values of the next row, which last until the next call. Text is not
 * terminated. */
bool page_cursor_next(struct page_cursor *cursor, struct value *values, size_t count);
void page_cursor_close(struct page_cursor *cursor);
