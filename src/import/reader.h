/* A file's content as a stream: unpacked from gzip or zstd, and converted from UTF-16. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define READER_ITEM_LIMIT (256 * MIB) /* of one line or one JSON event */
#define READER_EXPANSION_LIMIT 400 /* times the packed size, beyond READER_FREE_EXPANSION */
#define READER_FREE_EXPANSION (256 * MIB)
#define READER_PADDING 32

struct reader {
    /* What is loaded and not yet taken. READER_PADDING zero bytes follow it. */
    char *at, *end;
    bool exhausted; /* nothing comes after `end` */
    uint64_t line_number; /* of the last line taken, from 1 */

    /* What was found on the way. */
    bool is_packed, cut_short, had_mark, is_utf16;
    bool failed;
    struct error error;

    uint64_t file_bytes, file_size; /* read so far; in all, or 0 for a pipe */
    uint64_t taken_before; /* content bytes before the window's start */
    struct buffer window;
    struct stage *last_stage;
};

/* Does not take over the descriptor. Loads enough to tell the format by. */
void reader_open(struct reader *reader, int fd);
void reader_close(struct reader *reader);
/* From now on, a byte-order mark is dropped, and UTF-16 arrives as UTF-8. */
void reader_expect_text(struct reader *reader);

/* Loads more, which moves `at` and `end`. False if there is no more, or with `failed`. */
bool reader_load_more(struct reader *reader);

static inline struct view reader_view(const struct reader *reader)
{
    return view_of(reader->at, (size_t)(reader->end - reader->at));
}

static inline uint64_t reader_offset(const struct reader *reader)
{
    return reader->taken_before + (uint64_t)(reader->at - reader->window.items);
}

/* The next line without its LF, CRLF or CR; NULL at the end. The caller may change it, and it
 * lasts until the next call. `*is_whole` is false if the content ended within it. */
char *reader_line(struct reader *reader, bool *is_whole);

/* Writes all that is left to a file. False with `failed`. */
bool reader_spool(struct reader *reader, int fd);
