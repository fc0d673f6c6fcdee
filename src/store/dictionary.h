/* Strings, labels and stack frames, each numbered from 1 and stored in pages.
 * Memory is bounded by forgetting: an entry that returns much later may get a second id. */
#pragma once

#include "store/catalog.h"

struct dictionary_writer {
    struct interner recent;
    uint32_t forgotten; /* how many ids came before those in `recent` */
    struct buffer page; /* entries that are not in the file yet */
    uint32_t page_count;
};

uint32_t dictionary_add(struct dictionary_writer *dictionary, struct view entry);
void dictionary_forget(struct dictionary_writer *dictionary);
/* Empty if it has been forgotten. */
struct view dictionary_recall(const struct dictionary_writer *dictionary, uint32_t id);
/* Appends the unwritten entries, if any, as a block, and lists it in the catalog. */
void dictionary_flush(struct dictionary_writer *dictionary, enum dictionary_kind kind,
                      struct catalog *catalog, struct block_file *file, struct codec *codec);
void dictionary_writer_free(struct dictionary_writer *dictionary);

struct dictionary_entries {
    struct buffer bytes;
    VEC(struct view) entries;
};

bool dictionary_decode_head(struct view *in, enum dictionary_kind *kind,
                            struct dictionary_page *page);
bool dictionary_decode(struct codec *codec, struct view in, struct dictionary_entries *out);
void dictionary_entries_free(struct dictionary_entries *entries);
