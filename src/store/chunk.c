#include "store/chunk.h"

/* Columns that are stored as they are, and those stored as differences from the row before. */
#define PLAIN_COLUMNS(X) X(dur) X(label) X(stack) X(kind) X(flags) X(arg_count)
#define DIFFERENCE_COLUMNS(X) X(id) X(peer)

/* An argument's value is stored as the difference from the last one in its key's slot. */
enum { ARG_SLOTS = 61 };

static bool is_link(const struct chunk_head *head)
{
    return head->shape == SHAPE_LINK_OUT || head->shape == SHAPE_LINK_IN;
}

/* A row whose fields are non-zero where the rows differ. Most columns never do. */
static struct row varying_fields(const struct row *rows, size_t count)
{
    /* A row is seven words. Pairs of them are taken at once, and the last pair overlaps. */
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    static const size_t offsets[] = {0, 16, 32, sizeof(struct row) - sizeof(pair)};
    _Static_assert(sizeof(struct row) <= COUNT_OF(offsets) * sizeof(pair), "the pairs cover a row");
    pair differs[COUNT_OF(offsets)] = {0};
    for (size_t i = 1; i < count; i++)
        for (size_t k = 0; k < COUNT_OF(offsets); k++)
            differs[k] |= *(const pair *)((const char *)&rows[i] + offsets[k]) ^
                          *(const pair *)((const char *)rows + offsets[k]);
    struct row varying;
    for (size_t k = 0; k < COUNT_OF(offsets); k++)
        memcpy((char *)&varying + offsets[k], &differs[k], sizeof(pair));
    return varying;
}

static void encode_args(struct codec *codec, struct buffer *out, const struct batch *batch,
                        size_t skip)
{
    const struct row *first = batch->rows.items + skip,
                     *end = batch->rows.items + batch->rows.count;
    size_t count = 0;
    for (const struct row *row = first; batch->args.count && row < end; row++)
        count += row->arg_count;
    if (!count)
        return;

    int64_t *column = codec_column(codec, count);
    size_t at = 0;
    for (const struct row *row = first; row < end; row++) {
        const struct arg *args = batch_args(batch, row);
        for (size_t i = 0, size = row->arg_count; i < size; i++)
            column[at++] = (int64_t)args[i].key << 2 | args[i].type;
    }
    codec_pack_column(codec, out, count, COLUMN_PATTERNED);

    int64_t previous[ARG_SLOTS] = {0};
    at = 0;
    for (const struct row *row = first; row < end; row++) {
        const struct arg *args = batch_args(batch, row);
        for (size_t i = 0, size = row->arg_count; i < size; i++) {
            int64_t *slot = &previous[args[i].key % ARG_SLOTS];
            int64_t difference = wrapping_sub(args[i].value, *slot);
            *slot = args[i].value;
            column[at++] = (int64_t)((uint64_t)difference << 1 ^ (difference < 0 ? UINT64_MAX : 0));
        }
    }
    codec_pack_column(codec, out, count, COLUMN_PATTERNED);
}

void chunk_encode(struct codec *codec, struct buffer *out, const struct chunk_head *head,
                  const struct batch *batch, size_t skip)
{
    const struct row *restrict rows = batch->rows.items + skip;
    size_t count = batch->rows.count - skip;
    struct row varying = varying_fields(rows, count);
    int64_t *restrict column = codec_column(codec, count);

    buffer_add_varint(out, head->serial);
    buffer_add_varint(out, head->track);
    buffer_add_varint(out, head->shape);
    buffer_add_varint(out, head->lane);
    buffer_add_varint(out, head->first_row);
    buffer_add_varint(out, count);

#define ENCODE(texture, first, later) \
    do { \
        column[0] = (int64_t)(first); \
        for (size_t i = 1; i < count; i++) \
            column[i] = (int64_t)(later); \
        codec_pack_column(codec, out, count, texture); \
    } while (0)
#define ENCODE_PLAIN(field) \
    if (varying.field) \
        ENCODE(offsetof(struct row, field) == offsetof(struct row, dur) ? COLUMN_NOISY \
                                                                        : COLUMN_PATTERNED, \
               rows[0].field, rows[i].field); \
    else \
        codec_pack_constant(out, rows[0].field);
#define ENCODE_DIFFERENCE(field) \
    if (varying.field || rows[0].field) \
        ENCODE(COLUMN_PATTERNED, rows[0].field, rows[i].field - rows[i - 1].field); \
    else \
        codec_pack_constant(out, 0);

    PLAIN_COLUMNS(ENCODE_PLAIN)
    DIFFERENCE_COLUMNS(ENCODE_DIFFERENCE)
    ENCODE(COLUMN_NOISY, rows[0].ts, wrapping_sub(rows[i].ts, row_end(&rows[i - 1])));
    if (is_link(head)) {
        ENCODE(COLUMN_NOISY, wrapping_sub(rows[0].value, rows[0].ts),
               wrapping_sub(rows[i].value, rows[i].ts));
    } else {
        ENCODE_PLAIN(value)
    }
    encode_args(codec, out, batch, skip);
}

bool chunk_decode_head(struct view *in, struct chunk_head *head)
{
    head->serial = view_at_most(in, UINT32_MAX);
    head->track = view_at_most(in, TRACK_LIMIT - 1);
    head->shape = view_at_most(in, SHAPE_COUNT - 1);
    head->lane = view_at_most(in, LANE_OPEN);
    head->first_row = view_varint(in);
    return !in->bad;
}

static bool decode_args(struct codec *codec, struct view *in, struct batch *batch)
{
    size_t count = 0;
    vec_each (row, &batch->rows) {
        row->first_arg = (uint32_t)count;
        count += row->arg_count;
    }
    if (!count)
        return true;
    if (count > (size_t)2 * CHUNK_ARGS || !codec_unpack_column(codec, in, count))
        return false;
    vec_extend(&batch->args, count);
    const int64_t *column = codec->values.items;
    vec_each (arg, &batch->args) {
        arg->key = (uint32_t)((uint64_t)*column >> 2);
        arg->type = (uint32_t)(*column++ & 3);
    }
    if (!codec_unpack_column(codec, in, count))
        return false;
    int64_t previous[ARG_SLOTS] = {0};
    column = codec->values.items;
    vec_each (arg, &batch->args) {
        uint64_t coded = (uint64_t)*column++;
        int64_t *slot = &previous[arg->key % ARG_SLOTS];
        arg->value = *slot = wrapping_add(*slot, (int64_t)(coded >> 1 ^ -(coded & 1)));
    }
    return true;
}

static bool decode_rows(struct codec *codec, struct view *in, const struct chunk_head *head,
                        bool wants_args, struct batch *batch)
{
    struct row *restrict rows = batch->rows.items;
    size_t count = batch->rows.count;
    const int64_t *column = codec_column(codec, count);

    /* Constant columns go into one template row; the others wait until it has been copied. */
    struct row template = {0};
    int64_t constant;
#define FIND_PLAIN(field) \
    struct view field##_column = {0}; \
    if (codec_unpack_constant(in, &constant)) { \
        template.field = (__typeof__(template.field))constant; \
    } else { \
        field##_column = *in; \
        codec_skip_column(in); \
    }
    PLAIN_COLUMNS(FIND_PLAIN)
    rows[0] = template;
    for (size_t filled = 1; filled < count; filled *= 2)
        memcpy(rows + filled, rows, MIN(filled, count - filled) * sizeof *rows);

#define DECODE(source, statement) \
    do { \
        if (!codec_unpack_column(codec, source, count)) \
            return false; \
        for (size_t i = 0; i < count; i++) \
            (statement); \
    } while (0)
#define DECODE_PLAIN(field) \
    if (field##_column.size) \
        DECODE(&field##_column, rows[i].field = (__typeof__(template.field))column[i]);
#define DECODE_DIFFERENCE(field) \
    struct view field##_ahead = *in; \
    uint64_t field##_sum = 0; \
    if (codec_unpack_constant(&field##_ahead, &constant) && !constant) \
        *in = field##_ahead; \
    else \
        DECODE(in, rows[i].field = field##_sum += (uint64_t)column[i]);

    PLAIN_COLUMNS(DECODE_PLAIN)
    DIFFERENCE_COLUMNS(DECODE_DIFFERENCE)
    int64_t end = 0;
    DECODE(in, (rows[i].ts = wrapping_add(end, column[i]), end = row_end(&rows[i])));
    DECODE(in, rows[i].value = wrapping_add(column[i], is_link(head) ? rows[i].ts : 0));
    return !wants_args || (!arg_count_column.size && !template.arg_count) ||
           decode_args(codec, in, batch);
}

static bool decode(struct codec *codec, struct view in, struct chunk_head *head, bool wants_args,
                   struct batch *batch)
{
    batch_clear(batch);
    chunk_decode_head(&in, head);
    size_t count = view_at_most(&in, CHUNK_ROWS);
    if (!count)
        return false;
    vec_reserve(&batch->rows, count);
    batch->rows.count = count;
    if (decode_rows(codec, &in, head, wants_args, batch))
        return true;
    batch_clear(batch);
    return false;
}

bool chunk_decode(struct codec *codec, struct view in, struct chunk_head *head, struct batch *batch)
{
    return decode(codec, in, head, true, batch);
}

bool chunk_decode_without_args(struct codec *codec, struct view in, struct chunk_head *head,
                               struct batch *batch)
{
    return decode(codec, in, head, false, batch);
}
