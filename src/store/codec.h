/* Compression of bytes and of integer columns. A zeroed codec is ready. */
#pragma once

#include "base/buffer.h"

struct codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    struct buffer planes, compressed;
    VEC(int64_t) values;
};

void codec_free(struct codec *codec);

void codec_pack(struct codec *codec, struct buffer *out, struct view bytes);
/* Replaces the contents of `out`. Fails rather than produce more than `limit` bytes. */
bool codec_unpack(struct codec *codec, struct view *in, struct buffer *out, size_t limit);

/* A hint for the compressor: measured times are noisy. */
enum column_texture { COLUMN_PATTERNED, COLUMN_NOISY };

/* Room for one column, which the two functions below read and fill. */
int64_t *codec_column(struct codec *codec, size_t count);
void codec_pack_column(struct codec *codec, struct buffer *out, size_t count,
                       enum column_texture texture);
bool codec_unpack_column(struct codec *codec, struct view *in, size_t count);
void codec_skip_column(struct view *in);

/* Shortcuts for a column of equal values. The second consumes it only if it is one. */
void codec_pack_constant(struct buffer *out, int64_t value);
bool codec_unpack_constant(struct view *in, int64_t *value);
