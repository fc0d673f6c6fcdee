#include "store/codec.h"

#define ZSTD_STATIC_LINKING_ONLY /* for a parameter's name; every function used is stable */
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1,
    SMALLEST_COMPRESSED = 48, /* below this, zstd's framing outweighs its gain */
    NOISE_STRIDE = 48, /* between the places where a match is looked for */
};

void codec_free(struct codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    vec_free(&codec->planes);
    vec_free(&codec->compressed);
    vec_free(&codec->values);
}

/* Noise has no repeats worth finding, and looking for them takes most of the time. Its gain lies
 * in entropy coding, which zstd would turn off along with the search if it were not told. */
static void tune(ZSTD_CCtx *compressor, enum column_texture texture)
{
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    bool skims =
        texture == COLUMN_NOISY &&
        !ZSTD_isError(ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, 1));
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           skims ? -NOISE_STRIDE : COMPRESSION_LEVEL);
    if (skims) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 6);
    }
}

static void pack(struct codec *codec, struct buffer *out, struct view bytes,
                 enum column_texture texture)
{
    buffer_add_varint(out, bytes.size);
    if (bytes.size >= SMALLEST_COMPRESSED &&
        (codec->compressor || (codec->compressor = ZSTD_createCCtx()))) {
        size_t bound = ZSTD_compressBound(bytes.size);
        vec_reserve(&codec->compressed, bound);
        tune(codec->compressor, texture);
        size_t size =
            ZSTD_compress2(codec->compressor, codec->compressed.items, bound, bytes.at, bytes.size);
        if (!ZSTD_isError(size) && size < bytes.size)
            bytes = view_of(codec->compressed.items, size);
    }
    buffer_add_section(out, bytes);
}

void codec_pack(struct codec *codec, struct buffer *out, struct view bytes)
{
    pack(codec, out, bytes, COLUMN_PATTERNED);
}

bool codec_unpack(struct codec *codec, struct view *in, struct buffer *out, size_t limit)
{
    uint64_t size = view_varint(in);
    struct view stored = view_section(in);
    if (in->bad || size > limit)
        return false;
    out->count = 0;
    if (stored.size == size) {
        buffer_add(out, stored.at, size);
        return true;
    }
    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    return ZSTD_getFrameContentSize(stored.at, stored.size) == size &&
           ZSTD_decompressDCtx(codec->decompressor, buffer_grow(out, size), size, stored.at,
                               stored.size) == size;
}

int64_t *codec_column(struct codec *codec, size_t count)
{
    vec_reserve(&codec->values, count);
    return codec->values.items;
}

void codec_pack_constant(struct buffer *out, int64_t value)
{
    buffer_add_signed(out, value);
    buffer_add_signed(out, 0);
    buffer_add_varint(out, 0);
}

bool codec_unpack_constant(struct view *in, int64_t *value)
{
    struct view ahead = *in;
    *value = view_signed(&ahead);
    if (view_signed(&ahead) != 0 || view_varint(&ahead) != 0 || ahead.bad)
        return false;
    *in = ahead;
    return true;
}

/* The first value stands apart, because in a column of differences it is the only large one.
 * The others lose their minimum and are split into byte planes, most of them nearly empty. */
CPU_CLONES void codec_pack_column(struct codec *codec, struct buffer *out, size_t count,
                                  enum column_texture texture)
{
    int64_t first = codec->values.items[0];
    const int64_t *restrict rest = codec->values.items + 1;
    size_t rest_count = count - 1;
    int64_t low = rest_count ? rest[0] : first, high = low;
    for (size_t i = 0; i < rest_count; i++) {
        low = MIN(low, rest[i]);
        high = MAX(high, rest[i]);
    }
    unsigned width = 0;
    for (uint64_t range = (uint64_t)wrapping_sub(high, low); range; range >>= 8)
        width++;
    buffer_add_signed(out, first);
    buffer_add_signed(out, wrapping_sub(low, first));
    buffer_add_varint(out, width);
    if (!width)
        return;

    codec->planes.count = 0;
    for (unsigned plane = 0; plane < width; plane++) {
        uint8_t *restrict bytes = buffer_grow(&codec->planes, rest_count);
        for (size_t i = 0; i < rest_count; i++)
            bytes[i] = (uint8_t)((uint64_t)wrapping_sub(rest[i], low) >> 8 * plane);
    }
    pack(codec, out, buffer_view(&codec->planes), texture);
}

CPU_CLONES bool codec_unpack_column(struct codec *codec, struct view *in, size_t count)
{
    int64_t *values = codec_column(codec, count);
    uint64_t *restrict rest = (uint64_t *)values + 1;
    size_t rest_count = count - 1;
    values[0] = view_signed(in);
    uint64_t low = (uint64_t)wrapping_add(values[0], view_signed(in));
    unsigned width = view_at_most(in, sizeof *values);
    if (in->bad || (width && (!codec_unpack(codec, in, &codec->planes, width * rest_count) ||
                              codec->planes.count != width * rest_count)))
        return false;

    for (size_t i = 0; i < rest_count; i++)
        rest[i] = low;
    for (unsigned plane = 0; rest_count && plane < width; plane++) {
        const uint8_t *restrict bytes = (uint8_t *)codec->planes.items + plane * rest_count;
        for (size_t i = 0; i < rest_count; i++)
            rest[i] += (uint64_t)bytes[i] << 8 * plane;
    }
    return true;
}

void codec_skip_column(struct view *in)
{
    view_signed(in);
    view_signed(in);
    if (view_varint(in)) {
        view_varint(in);
        view_section(in);
    }
}
