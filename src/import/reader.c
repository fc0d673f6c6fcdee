#include "import/reader.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "import/stages.h"

#define LOAD_BYTES (256 * KIB)

enum { MOST_PACKINGS = 2 };

static bool refuse(struct reader *reader, const char *message)
{
    error_set(&reader->error, "%s", message);
    reader->failed = reader->exhausted = true;
    return false;
}

bool reader_load_more(struct reader *reader)
{
    struct buffer *window = &reader->window;
    size_t kept = (size_t)(reader->end - reader->at);
    if (reader->exhausted)
        return false;
    if (kept + LOAD_BYTES > READER_ITEM_LIMIT)
        return refuse(reader, "one line or event is longer than 256 MiB");
    reader->taken_before = reader_offset(reader);
    memmove(window->items, reader->at, kept);
    window->count = kept;

    /* At least doubling, so that a long item is not parsed over and over. */
    size_t wanted = MIN(kept + MAX(kept, LOAD_BYTES), READER_ITEM_LIMIT);
    vec_reserve(window, wanted - kept + READER_PADDING);
    while (!reader->exhausted && window->count + 4 <= wanted) {
        size_t got = reader->last_stage->read(reader->last_stage, window->items + window->count,
                                              wanted - window->count);
        window->count += got;
        reader->exhausted = !got;
    }
    reader->at = window->items;
    reader->end = window->items + window->count;
    memset(reader->end, 0, READER_PADDING);
    if (reader->taken_before > READER_FREE_EXPANSION &&
        reader->taken_before > READER_EXPANSION_LIMIT * reader->file_bytes)
        return refuse(reader, "it unpacks to over 400 times its size, which no trace does; "
                              "if it is one, unpack it first");
    return window->count > kept;
}

static bool starts_with(const struct reader *reader, const char *bytes)
{
    return strncmp(reader->at, bytes, strlen(bytes)) == 0;
}

static void add_stage(struct reader *reader, struct stage *stage)
{
    reader->last_stage = stage;
    reader->at = reader->end = reader->window.items;
    reader->exhausted = reader->failed;
    reader_load_more(reader);
}

void reader_open(struct reader *reader, int fd)
{
    struct stat status;
    *reader = (struct reader){0};
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        reader->file_size = (uint64_t)status.st_size;
    vec_reserve(&reader->window, READER_PADDING);
    add_stage(reader, stage_of_file(reader, fd));

    for (int packings = 0; packings < MOST_PACKINGS && !reader->failed; packings++) {
        bool is_skippable_frame =
            (*reader->at & 0xf0) == 0x50 && memcmp(reader->at + 1, "\x2a\x4d\x18", 3) == 0;
        if (starts_with(reader, "\x1f\x8b"))
            add_stage(reader, stage_of_gzip(reader));
        else if (starts_with(reader, "\x28\xb5\x2f\xfd") || is_skippable_frame)
            add_stage(reader, stage_of_zstd(reader));
        else
            break;
        reader->is_packed = true;
    }
}

void reader_close(struct reader *reader)
{
    stages_free(reader->last_stage);
    vec_free(&reader->window);
}

void reader_expect_text(struct reader *reader)
{
    const char *at = reader->at;
    bool has_four = reader->end - at >= 4;
    bool little =
        starts_with(reader, "\xff\xfe") || (has_four && at[0] && !at[1] && at[2] && !at[3]);
    bool big = starts_with(reader, "\xfe\xff") || (has_four && !at[0] && at[1] && !at[2] && at[3]);
    if (little || big) {
        reader->is_utf16 = true;
        add_stage(reader, stage_of_utf16(reader, big));
    }
    for (; starts_with(reader, "\xef\xbb\xbf"); reader->at += 3)
        reader->had_mark = !reader->is_utf16;
}

char *reader_line(struct reader *reader, bool *is_whole)
{
    size_t size = 0;
    for (;;) {
        size += strcspn(reader->at + size, "\r\n");
        char *stop = reader->at + size;
        if (stop < reader->end && !*stop) {
            *stop = ' ';
            continue;
        }
        /* One more byte, to tell a CRLF from a CR. */
        if (stop + 1 < reader->end || !reader_load_more(reader))
            break;
    }
    char *line = reader->at;
    if (line == reader->end || reader->failed)
        return NULL;
    *is_whole = line + size < reader->end;
    reader->at += size + *is_whole + (line[size] == '\r' && line[size + 1] == '\n');
    line[size] = '\0';
    reader->line_number++;
    return line;
}

bool reader_spool(struct reader *reader, int fd)
{
    uint64_t written = 0;
    do {
        size_t size = (size_t)(reader->end - reader->at);
        if (!file_write_at(fd, reader->at, size, written)) {
            error_set(&reader->error, "cannot write a temporary copy: %s", strerror(errno));
            reader->failed = true;
        }
        written += size;
        reader->at = reader->end;
    } while (!reader->failed && reader_load_more(reader));
    return !reader->failed;
}
