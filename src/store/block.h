/* The report as a file: a header, then checksummed blocks. docs/format.md has the layout. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define FORMAT_VERSION 1
#define BLOCK_FIRST_OFFSET 24

enum block_type {
    BLOCK_ROWS = 1,
    BLOCK_NODE,
    BLOCK_DICTIONARY,
    BLOCK_CATALOG,
    BLOCK_JOURNAL,
    BLOCK_FOOTER,
    BLOCK_TRAILER,
    BLOCK_TYPE_END,
};

enum block_flag {
    BLOCK_REQUIRED = 1, /* a reader that does not know the type must refuse the file */
    BLOCK_DERIVED = 2, /* repeats rows of earlier blocks, so recovery passes over it */
};

struct block_file {
    int fd;
    uint64_t size;
    int write_error; /* the errno that stopped writing; later appends do nothing */
    bool header_damaged;
};

struct block {
    uint8_t type, flags;
    uint64_t offset, next_offset;
    struct buffer payload;
};

/* Whether the bytes begin as a report does, or would if they were not cut short. */
bool block_has_file_magic(struct view head);

/* Writes the header of a new report to an empty file. */
void block_file_create(struct block_file *file, int fd);
/* Checks the header of an existing one. The error does not name the file. */
bool block_file_open(struct block_file *file, int fd, struct error *error);

/* Returns the block's offset. */
uint64_t block_append(struct block_file *file, enum block_type type, unsigned flags,
                      struct view payload);
/* False unless an intact block starts there. */
bool block_read(const struct block_file *file, uint64_t offset, struct block *block);
/* Reads the first intact block at or after the offset. */
bool block_scan(const struct block_file *file, uint64_t offset, struct block *block);

/* The trailer is the last block of a finished report, and points at its footer. */
void block_append_trailer(struct block_file *file, uint64_t footer_offset);
bool block_read_footer(const struct block_file *file, struct block *block);
