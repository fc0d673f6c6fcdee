/* Decoded blocks by file offset. Those that nobody holds are dropped, least recently used first. */
#pragma once

#include "base/map.h"
#include "store/dictionary.h"

/* Following links takes turns among all series of one moment. Their blocks waited in the writer
 * together, and so come to about twice its budget; with less room, each search would decode one. */
#define CACHE_BUDGET (160 * MIB)

struct cached {
    uint64_t offset;
    enum block_type type;
    /* Whichever the type says; all empty if the block is damaged. */
    struct chunk_head head;
    struct batch batch;
    bool ids_ascend, has_args;
    struct tree_node node;
    struct dictionary_entries names;

    unsigned holders;
    bool worth_keeping; /* false while only scans have used it: they do not come back */
    struct cached *newer, *older;
};

struct cache {
    struct map by_offset;
    struct cached *newest, *oldest;
    size_t idle_bytes, budget;
    struct batch spare; /* saves a scan from allocating for each block */
};

/* Holds the block until cache_release. If `is_new`, the caller has to fill it. */
struct cached *cache_hold(struct cache *cache, uint64_t offset, enum block_type type, bool *is_new);
void cache_release(struct cache *cache, struct cached *block);
/* Drops blocks at once if the new budget is lower. */
void cache_set_budget(struct cache *cache, size_t budget);
void cache_free(struct cache *cache);
