#include "store/tree.h"

#include <math.h>

enum { ENTRY_WORDS = 16 };
_Static_assert(sizeof(struct tree_entry) == ENTRY_WORDS * sizeof(int64_t), "stored by words");

struct summary summary_of_rows(const struct row *rows, size_t count, enum shape shape)
{
    if (!count)
        return (struct summary){0};
    const struct row *longest = rows;
    int64_t end = INT64_MIN, busy = 0, longest_dur = rows->dur;
    uint64_t min_id = UINT64_MAX, max_id = 0;
    for (const struct row *row = rows; row < rows + count; row++) {
        end = MAX(end, row_end(row));
        busy = wrapping_add(busy, row->dur);
        min_id = MIN(min_id, row->id);
        max_id = MAX(max_id, row->id);
        if (UNLIKELY(row->dur > longest_dur)) {
            longest = row;
            longest_dur = row->dur;
        }
    }
    struct summary summary = {
        .count = (int64_t)count,
        .first_ts = rows[0].ts,
        .last_ts = rows[count - 1].ts,
        .end = end,
        .min_id = (int64_t)min_id,
        .max_id = (int64_t)max_id,
        .busy = busy,
        .longest = longest->dur,
        .longest_ts = longest->ts,
        .longest_label = longest->label,
    };
    if (shape == SHAPE_COUNTER || shape == SHAPE_SAMPLE) {
        summary.low = summary.high = rows->number;
        for (const struct row *row = rows; row < rows + count; row++) {
            summary.low = fmin(summary.low, row->number);
            summary.high = fmax(summary.high, row->number);
            summary.sum += row->number;
        }
    }
    return summary;
}

void summary_merge(struct summary *summary, const struct summary *later)
{
    if (!summary->count || !later->count) {
        if (later->count)
            *summary = *later;
        return;
    }
    summary->count = wrapping_add(summary->count, later->count);
    summary->first_ts = MIN(summary->first_ts, later->first_ts);
    summary->last_ts = MAX(summary->last_ts, later->last_ts);
    summary->end = MAX(summary->end, later->end);
    summary->min_id = MIN(summary->min_id, later->min_id);
    summary->max_id = MAX(summary->max_id, later->max_id);
    summary->busy = wrapping_add(summary->busy, later->busy);
    if (later->longest > summary->longest) {
        summary->longest = later->longest;
        summary->longest_ts = later->longest_ts;
        summary->longest_label = later->longest_label;
    }
    summary->low = fmin(summary->low, later->low);
    summary->high = fmax(summary->high, later->high);
    summary->sum += later->sum;
}

void tree_add_leaves(struct tree_node *node, uint64_t offset, const struct chunk_head *head,
                     const struct batch *batch)
{
    for (size_t first = 0; first < batch->rows.count; first += TREE_SLICE_ROWS) {
        size_t count = MIN(TREE_SLICE_ROWS, batch->rows.count - first);
        *vec_push(&node->entries) = (struct tree_entry){
            .offset = (int64_t)offset,
            .first_row = (int64_t)(head->first_row + first),
            .summary = summary_of_rows(batch->rows.items + first, count, head->shape),
        };
    }
}

static int64_t entry_word(const struct tree_entry *entry, size_t word)
{
    int64_t value;
    memcpy(&value, (const char *)entry + word * sizeof value, sizeof value);
    return value;
}

static void set_entry_word(struct tree_entry *entry, size_t word, int64_t value)
{
    memcpy((char *)entry + word * sizeof value, &value, sizeof value);
}

void tree_entry_encode(struct buffer *out, const struct tree_entry *entry)
{
    for (size_t word = 0; word < ENTRY_WORDS; word++)
        buffer_add_signed(out, entry_word(entry, word));
}

void tree_entry_decode(struct view *in, struct tree_entry *entry)
{
    for (size_t word = 0; word < ENTRY_WORDS; word++)
        set_entry_word(entry, word, view_signed(in));
    if (entry->level < 0 || entry->level >= TREE_LEVELS)
        in->bad = true;
}

static struct tree_entry write_node(struct tree_node *node, struct block_file *file,
                                    struct codec *codec)
{
    struct buffer words = {0}, payload = {0};
    buffer_add_varint(&words, node->entries.count);
    for (size_t word = 0; word < ENTRY_WORDS; word++) {
        int64_t previous = 0;
        vec_each (entry, &node->entries) {
            buffer_add_signed(&words, wrapping_sub(entry_word(entry, word), previous));
            previous = entry_word(entry, word);
        }
    }
    codec_pack(codec, &payload, buffer_view(&words));

    struct tree_entry parent = {
        .offset = (int64_t)block_append(file, BLOCK_NODE, 0, buffer_view(&payload)),
        .level = node->entries.items[0].level + 1,
        .first_row = node->entries.items[0].first_row,
    };
    vec_each (entry, &node->entries)
        summary_merge(&parent.summary, &entry->summary);
    node->entries.count = 0;
    vec_free(&words);
    vec_free(&payload);
    return parent;
}

bool tree_node_decode(struct codec *codec, struct view in, const struct tree_entry *parent,
                      struct tree_node *node)
{
    if (!codec_unpack(codec, &in, &codec->planes, 16 * KIB))
        return false;
    struct view words = buffer_view(&codec->planes);
    size_t count = view_at_most(&words, TREE_FANOUT);
    vec_extend(&node->entries, count);
    for (size_t word = 0; word < ENTRY_WORDS; word++) {
        int64_t value = 0;
        vec_each (entry, &node->entries) {
            value = wrapping_add(value, view_signed(&words));
            set_entry_word(entry, word, value);
        }
    }
    /* Levels fall and rows add up, so a walk ends and meets no subtree twice. */
    int64_t next_row = parent->first_row;
    vec_each (entry, &node->entries) {
        if (entry->level != parent->level - 1 || entry->first_row != next_row ||
            entry->summary.count <= 0)
            return false;
        next_row = wrapping_add(next_row, entry->summary.count);
    }
    return !words.bad && next_row == wrapping_add(parent->first_row, parent->summary.count);
}

void tree_builder_add(struct tree_builder *builder, struct block_file *file, struct codec *codec,
                      const struct tree_entry *entry)
{
    for (struct tree_entry rising = *entry;;) {
        vec_extend(&builder->levels, rising.level + 1);
        struct tree_node *node = &builder->levels.items[rising.level];
        *vec_push(&node->entries) = rising;
        if (node->entries.count < TREE_FANOUT)
            return;
        rising = write_node(node, file, codec);
    }
}

struct tree_entry tree_builder_finish(struct tree_builder *builder, struct block_file *file,
                                      struct codec *codec)
{
    for (size_t level = 0;; level++) {
        struct tree_node *node = &builder->levels.items[level];
        if (level + 1 == builder->levels.count && node->entries.count == 1) {
            struct tree_entry root = node->entries.items[0];
            tree_builder_free(builder);
            return root;
        }
        if (node->entries.count) {
            struct tree_entry parent = write_node(node, file, codec);
            tree_builder_add(builder, file, codec, &parent);
        }
    }
}

void tree_builder_free(struct tree_builder *builder)
{
    vec_each (node, &builder->levels)
        vec_free(&node->entries);
    vec_free(&builder->levels);
}
