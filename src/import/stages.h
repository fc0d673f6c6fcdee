/* The steps from a file's bytes to its content. Each reads from the one before. */
#pragma once

#include "import/reader.h"

struct stage {
    /* Gives how many bytes it wrote; 0 only at the end. `capacity` is at least 4. */
    size_t (*read)(struct stage *stage, char *out, size_t capacity);
    void (*release)(struct stage *stage); /* may be NULL */
    struct reader *reader;
    struct stage *source;
    struct buffer input; /* from the source */
    size_t input_used;
};

struct stage *stage_of_file(struct reader *reader, int fd);

/* These take over the reader's last stage, and what the reader has loaded from it. */
struct stage *stage_of_gzip(struct reader *reader);
struct stage *stage_of_zstd(struct reader *reader);
struct stage *stage_of_utf16(struct reader *reader, bool is_big_endian);

void stages_free(struct stage *last);
