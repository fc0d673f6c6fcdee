/* A chunk is some rows of one series, in columns: a rows block, or a part of a journal block. */
#pragma once

#include "store/codec.h"
#include "store/row.h"

enum {
    CHUNK_ROWS = 4096,
    CHUNK_ARGS = 65536, /* a chunk closes once it has this many, so it may hold up to twice */

    LANE_DEEPEST = 255, /* deeper spans share this lane, and keep their true depth */
    LANE_AUTO = 256, /* spans whose depth is worked out when the report is sealed */
    LANE_OPEN = 257, /* in a journal: spans of any track that had not ended */
};

struct chunk_head {
    uint32_t serial; /* names the series within the file */
    uint32_t track, shape, lane;
    uint64_t first_row; /* how many rows of the series came before */
};

/* Encodes the batch's rows from `skip` on; there must be at least one. */
void chunk_encode(struct codec *codec, struct buffer *out, const struct chunk_head *head,
                  const struct batch *batch, size_t skip);
bool chunk_decode_head(struct view *in, struct chunk_head *head);
/* Replaces the contents of `batch`. */
bool chunk_decode(struct codec *codec, struct view in, struct chunk_head *head,
                  struct batch *batch);
/* Several times faster where rows have many arguments, which must then not be asked for. */
bool chunk_decode_without_args(struct codec *codec, struct view in, struct chunk_head *head,
                               struct batch *batch);

static inline bool batch_is_full(const struct batch *batch)
{
    return batch->rows.count >= CHUNK_ROWS || batch->args.count >= CHUNK_ARGS;
}
