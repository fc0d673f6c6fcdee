#include "import/stages.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/progress.h"
#include "base/utf8.h"

#define INPUT_BYTES (128 * KIB)

struct file_stage {
    struct stage stage;
    int fd;
};

static size_t read_file(struct stage *stage, char *out, size_t capacity)
{
    struct reader *reader = stage->reader;
    ssize_t size;
    do
        size = read(((struct file_stage *)stage)->fd, out, capacity);
    while (size < 0 && errno == EINTR);
    if (size < 0) {
        reader->failed = true;
        error_set(&reader->error, "%s", strerror(errno));
        return 0;
    }
    reader->file_bytes += (uint64_t)size;
    progress_update(reader->file_bytes, reader->file_size);
    return (size_t)size;
}

struct stage *stage_of_file(struct reader *reader, int fd)
{
    struct file_stage *file = NEW(struct file_stage);
    *file = (struct file_stage){{.read = read_file, .reader = reader}, fd};
    return &file->stage;
}

static void follow_last_stage(struct stage *stage, struct reader *reader)
{
    stage->reader = reader;
    stage->source = reader->last_stage;
    vec_reserve(&stage->input, INPUT_BYTES);
    buffer_add(&stage->input, reader->at, (size_t)(reader->end - reader->at));
}

static size_t unused_input(const struct stage *stage)
{
    return stage->input.count - stage->input_used;
}

/* False if the source ends before that many bytes are there. */
static bool have_input(struct stage *stage, size_t wanted)
{
    struct buffer *input = &stage->input;
    for (size_t got = 1; got && unused_input(stage) < wanted; input->count += got) {
        memmove(input->items, input->items + stage->input_used, unused_input(stage));
        input->count = unused_input(stage);
        stage->input_used = 0;
        got = stage->source->read(stage->source, input->items + input->count,
                                  input->capacity - input->count);
    }
    return unused_input(stage) >= wanted;
}

struct gzip_stage {
    struct stage stage;
    z_stream stream;
    bool between_members, ended;
};

static size_t read_gzip(struct stage *stage, char *out, size_t capacity)
{
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    z_stream *stream = &gzip->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)MIN(capacity, UINT32_MAX);
    while (!gzip->ended && stream->next_out == (Bytef *)out) {
        bool has_input = have_input(stage, 1);
        stream->next_in = (Bytef *)stage->input.items + stage->input_used;
        stream->avail_in = (uInt)unused_input(stage);
        if (gzip->between_members && (!has_input || *stream->next_in != 0x1f))
            break; /* what follows the last member is padding */
        int status = inflate(stream, Z_NO_FLUSH);
        stage->input_used = stage->input.count - stream->avail_in;
        gzip->between_members = status == Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status != Z_OK)
            gzip->ended = stage->reader->cut_short = true;
    }
    return (size_t)((char *)stream->next_out - out);
}

static void release_gzip(struct stage *stage)
{
    inflateEnd(&((struct gzip_stage *)stage)->stream);
}

struct stage *stage_of_gzip(struct reader *reader)
{
    struct gzip_stage *gzip = NEW(struct gzip_stage);
    gzip->stage = (struct stage){.read = read_gzip, .release = release_gzip};
    follow_last_stage(&gzip->stage, reader);
    gzip->ended = inflateInit2(&gzip->stream, MAX_WBITS + 16) != Z_OK;
    return &gzip->stage;
}

struct zstd_stage {
    struct stage stage;
    ZSTD_DStream *stream;
    bool within_frame, ended;
};

static size_t read_zstd(struct stage *stage, char *out, size_t capacity)
{
    struct zstd_stage *zstd = (struct zstd_stage *)stage;
    ZSTD_outBuffer output = {out, capacity, 0};
    while (!zstd->ended && !output.pos) {
        bool has_input = have_input(stage, 1);
        if (!has_input && !zstd->within_frame)
            break;
        ZSTD_inBuffer input = {stage->input.items, stage->input.count, stage->input_used};
        size_t status = ZSTD_decompressStream(zstd->stream, &output, &input);
        stage->input_used = input.pos;
        zstd->within_frame = status;
        if (ZSTD_isError(status) || (!has_input && !output.pos))
            zstd->ended = stage->reader->cut_short = true;
    }
    return output.pos;
}

static void release_zstd(struct stage *stage)
{
    ZSTD_freeDStream(((struct zstd_stage *)stage)->stream);
}

struct stage *stage_of_zstd(struct reader *reader)
{
    struct zstd_stage *zstd = NEW(struct zstd_stage);
    zstd->stage = (struct stage){.read = read_zstd, .release = release_zstd};
    follow_last_stage(&zstd->stage, reader);
    zstd->stream = ZSTD_createDStream();
    zstd->ended = !zstd->stream;
    ZSTD_DCtx_setParameter(zstd->stream, ZSTD_d_windowLogMax, 31); /* for zstd --long */
    return &zstd->stage;
}

struct utf16_stage {
    struct stage stage;
    bool is_big_endian;
};

static uint32_t next_unit(const struct utf16_stage *utf16)
{
    const uint8_t *bytes = (uint8_t *)utf16->stage.input.items + utf16->stage.input_used;
    return (uint32_t)bytes[!utf16->is_big_endian] << 8 | bytes[utf16->is_big_endian];
}

static size_t read_utf16(struct stage *stage, char *out, size_t capacity)
{
    const struct utf16_stage *utf16 = (struct utf16_stage *)stage;
    size_t size = 0;
    while (size + UTF8_LONGEST <= capacity && have_input(stage, 2)) {
        uint32_t character = next_unit(utf16);
        stage->input_used += 2;
        if (utf16_is_lead(character) && have_input(stage, 2) && utf16_is_trail(next_unit(utf16))) {
            character = utf16_join(character, next_unit(utf16));
            stage->input_used += 2;
        }
        size += utf8_encode(out + size, character);
    }
    return size;
}

struct stage *stage_of_utf16(struct reader *reader, bool is_big_endian)
{
    struct utf16_stage *utf16 = NEW(struct utf16_stage);
    *utf16 = (struct utf16_stage){{.read = read_utf16}, is_big_endian};
    follow_last_stage(&utf16->stage, reader);
    return &utf16->stage;
}

void stages_free(struct stage *last)
{
    while (last) {
        struct stage *source = last->source;
        if (last->release)
            last->release(last);
        vec_free(&last->input);
        free(last);
        last = source;
    }
}
