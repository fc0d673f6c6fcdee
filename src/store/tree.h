/* The summary tree over a series. A leaf sums up a slice of one rows block; a node is a block
 * of entries. Windows are answered from entries, and only their edges from rows. */
#pragma once

#include "store/block.h"
#include "store/chunk.h"

enum {
    TREE_SLICE_ROWS = 512,
    TREE_FANOUT = 64,
    TREE_LEVELS = 8,
};

struct summary {
    int64_t count;
    int64_t first_ts, last_ts; /* the earliest and the latest start */
    int64_t end; /* the latest end */
    int64_t min_id, max_id;
    int64_t busy; /* the sum of the durations */
    int64_t longest, longest_ts, longest_label; /* the earliest of the longest spans */
    double low, high, sum; /* of counters' values and samples' weights */
};

struct tree_entry {
    int64_t offset; /* of a rows block at level 0, else of a node */
    int64_t level;
    int64_t first_row;
    struct summary summary;
};

struct tree_node {
    VEC(struct tree_entry) entries;
};

struct summary summary_of_rows(const struct row *rows, size_t count, enum shape shape);
/* Of equally long spans, `later` yields to `summary`. A zeroed summary is empty. */
void summary_merge(struct summary *summary, const struct summary *later);

/* Appends the leaves of the rows block at `offset`. */
void tree_add_leaves(struct tree_node *node, uint64_t offset, const struct chunk_head *head,
                     const struct batch *batch);

void tree_entry_encode(struct buffer *out, const struct tree_entry *entry);
void tree_entry_decode(struct view *in, struct tree_entry *entry);
bool tree_node_decode(struct codec *codec, struct view in, const struct tree_entry *parent,
                      struct tree_node *node);

/* Writes each node as soon as it is full, so its memory does not grow with the series. */
struct tree_builder {
    VEC(struct tree_node) levels;
};

void tree_builder_add(struct tree_builder *builder, struct block_file *file, struct codec *codec,
                      const struct tree_entry *entry);
/* Gives the root, and frees the builder. At least one entry must have been added. */
struct tree_entry tree_builder_finish(struct tree_builder *builder, struct block_file *file,
                                      struct codec *codec);
void tree_builder_free(struct tree_builder *builder);
