#include "store/cache.h"

static uint64_t key_of(uint64_t offset, enum block_type type)
{
    return offset << 3 | type;
}

static size_t bytes_of(const struct cached *block)
{
    return sizeof *block + batch_bytes(&block->batch) + block->names.bytes.capacity +
           block->names.entries.capacity * sizeof(struct view) +
           block->node.entries.capacity * sizeof(struct tree_entry);
}

static void free_block(void *pointer)
{
    struct cached *block = pointer;
    batch_free(&block->batch);
    vec_free(&block->node.entries);
    dictionary_entries_free(&block->names);
    free(block);
}

static void unlist(struct cache *cache, struct cached *block)
{
    *(block->newer ? &block->newer->older : &cache->newest) = block->older;
    *(block->older ? &block->older->newer : &cache->oldest) = block->newer;
    cache->idle_bytes -= bytes_of(block);
}

static void drop(struct cache *cache, struct cached *block)
{
    map_remove(&cache->by_offset, key_of(block->offset, block->type));
    if (!cache->spare.rows.capacity && block->batch.rows.count == CHUNK_ROWS) {
        cache->spare = block->batch;
        block->batch = (struct batch){0};
    }
    free_block(block);
}

struct cached *cache_hold(struct cache *cache, uint64_t offset, enum block_type type, bool *is_new)
{
    struct cached *block = map_get(&cache->by_offset, key_of(offset, type));
    *is_new = !block;
    if (!block) {
        block = NEW(struct cached);
        block->offset = offset;
        block->type = type;
        if (type == BLOCK_ROWS) {
            block->batch = cache->spare;
            batch_clear(&block->batch);
            cache->spare = (struct batch){0};
        }
        map_put(&cache->by_offset, key_of(offset, type), block);
    } else if (!block->holders) {
        unlist(cache, block);
    }
    block->holders++;
    return block;
}

void cache_set_budget(struct cache *cache, size_t budget)
{
    cache->budget = budget;
    while (cache->oldest && cache->idle_bytes > budget) {
        struct cached *oldest = cache->oldest;
        unlist(cache, oldest);
        drop(cache, oldest);
    }
}

void cache_release(struct cache *cache, struct cached *block)
{
    if (!block || --block->holders)
        return;
    if (!block->worth_keeping) {
        drop(cache, block);
        return;
    }
    cache_set_budget(cache, cache->budget);
    block->newer = NULL;
    block->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = block;
    cache->newest = block;
    cache->idle_bytes += bytes_of(block);
}

void cache_free(struct cache *cache)
{
    map_free(&cache->by_offset, free_block);
    batch_free(&cache->spare);
}
