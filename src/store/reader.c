#include "store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/progress.h"
#include "store/catalog_codec.h"

static const char damaged_text[] = "[damaged]";

static int compare_series(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->shape != b->shape ? COMPARE(a->shape, b->shape) : COMPARE(a->lane, b->lane);
}

static enum store_state read_footer(struct store *store, struct error *error)
{
    if (!block_file_open(&store->file, store->file.fd, error))
        return STORE_UNREADABLE;
    if (store->file.header_damaged || !block_read_footer(&store->file, &store->block))
        return STORE_UNSEALED;
    enum catalog_result result = catalog_read(&store->catalog, CATALOG_WHOLE,
                                              buffer_view(&store->block.payload), &store->codec);
    if (result == CATALOG_TOO_NEW) {
        error_set(error, "it holds data that this Tutti does not know; upgrade Tutti");
        return STORE_UNREADABLE;
    }
    vec_sort(&store->catalog.series, compare_series);
    return result == CATALOG_READ ? STORE_OPENED : STORE_UNSEALED;
}

enum store_state store_open(int fd, struct store **store, struct error *error)
{
    int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    *store = NULL;
    if (own_fd < 0) {
        error_set(error, "%s", strerror(errno));
        return STORE_UNREADABLE;
    }
    struct store *opened = NEW(struct store);
    catalog_init(&opened->catalog);
    opened->file.fd = own_fd;
    opened->cache.budget = CACHE_BUDGET;
    enum store_state state = read_footer(opened, error);
    if (state == STORE_OPENED)
        *store = opened;
    else
        store_close(opened);
    return state;
}

static void shift_summary(struct summary *summary, int64_t shift)
{
    summary->first_ts = wrapping_sub(summary->first_ts, shift);
    summary->last_ts = wrapping_sub(summary->last_ts, shift);
    summary->end = wrapping_sub(summary->end, shift);
    summary->longest_ts = wrapping_sub(summary->longest_ts, shift);
}

void store_apply_origin(struct store *store)
{
    store_move_origin(store, store->catalog.stored_origin);
}

static void trim_cache(struct store *store, size_t kept)
{
    size_t budget = store->cache.budget;
    cache_set_budget(&store->cache, kept);
    store->cache.budget = budget;
}

void store_move_origin(struct store *store, int64_t shift)
{
    struct catalog *catalog = &store->catalog;
    store->time_shift = wrapping_add(store->time_shift, shift);
    trim_cache(store, 0);
    catalog->end = wrapping_sub(catalog->end, shift);
    vec_each (series, &catalog->series)
        shift_summary(&series->root.summary, shift);
    vec_each (row, &catalog->diagnostics)
        row->ts = wrapping_sub(row->ts, shift);
    vec_each (clock, &catalog->clocks)
        clock->ts = wrapping_sub(clock->ts, shift);
}

static void shift_rows(struct cached *block, int64_t shift)
{
    bool are_links = block->head.shape == SHAPE_LINK_OUT || block->head.shape == SHAPE_LINK_IN;
    vec_each (row, &block->batch.rows) {
        row->ts = wrapping_sub(row->ts, shift);
        row->peer_ts = wrapping_sub(row->peer_ts, are_links ? shift : 0);
    }
}

/* A job has a store for each rank. Only the few that read last keep their working memory. */
static _Thread_local struct store *working[8];

static void forget_work(struct store *store)
{
    for (size_t i = 0; i < COUNT_OF(working); i++)
        working[i] = working[i] == store ? NULL : working[i];
}

static void note_work(struct store *store)
{
    enum { KEPT_AT_REST = 128 * KIB };
    size_t at = 0;
    while (at + 1 < COUNT_OF(working) && working[at] && working[at] != store)
        at++;
    struct store *resting = working[at] == store ? NULL : working[at];
    forget_work(store);
    memmove(working + 1, working, at * sizeof *working);
    working[0] = store;
    if (!resting)
        return;
    trim_cache(resting, KEPT_AT_REST);
    batch_free(&resting->cache.spare);
    codec_free(&resting->codec);
    resting->codec = (struct codec){0};
    vec_free(&resting->block.payload);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    forget_work(store);
    close(store->file.fd);
    catalog_free(&store->catalog);
    codec_free(&store->codec);
    cache_free(&store->cache);
    map_free(&store->damage_reported, NULL);
    vec_free(&store->block.payload);
    free(store);
}

struct series_range store_all_series(const struct store *store)
{
    const struct series *first = store->catalog.series.items;
    return (struct series_range){first, first ? first + store->catalog.series.count : NULL};
}

struct series_range store_track_series(const struct store *store, uint64_t track, enum shape shape)
{
    struct series_range all = store_all_series(store), found = all;
    while (found.first != found.end) {
        const struct series *middle = found.first + (found.end - found.first) / 2;
        if (middle->track < track || (middle->track == track && middle->shape < shape))
            found.first = middle + 1;
        else
            found.end = middle;
    }
    while (found.end != all.end && found.end->track == track && found.end->shape == shape)
        found.end++;
    return found;
}

static void report_damage(struct store *store, uint64_t key, struct diagnostic diagnostic)
{
    diagnostic.source = "store";
    if (!map_put(&store->damage_reported, key, store))
        catalog_diagnose(&store->catalog, &diagnostic);
}

void store_report_lost_rows(struct store *store, const struct series *series,
                            const struct tree_entry *entry, int64_t count)
{
    bool is_index = series->shape == SHAPE_ROLLUP;
    report_damage(store, hash_mix(hash_mix(1, (uint64_t)entry->offset), (uint64_t)entry->first_row),
                  (struct diagnostic){
                      .severity = SEVERITY_LOSS,
                      .name = is_index ? "corrupt_index" : "corrupt_rows",
                      .message = is_index ? "the report is corrupt: a row that sums up others has "
                                            "gaps, which `tutti import` mends"
                                          : "the report is corrupt: events in damaged blocks are "
                                            "left out",
                      .count = count,
                      .track = series->track,
                  });
}

static bool read_block(struct store *store, uint64_t offset, enum block_type type)
{
    if (store->may_rest)
        note_work(store);
    return block_read(&store->file, offset, &store->block) && store->block.type == type;
}

struct cached *store_hold_rows(struct store *store, const struct tree_entry *leaf, bool wants_args)
{
    bool is_new;
    struct cached *block = cache_hold(&store->cache, (uint64_t)leaf->offset, BLOCK_ROWS, &is_new);
    if (!is_new && (block->has_args || !wants_args))
        return block;
    /* Decoding again, for the arguments, leaves the rows where their other holders have them. */
    block->has_args = wants_args;
    batch_clear(&block->batch);
    if (!read_block(store, block->offset, BLOCK_ROWS))
        return block;
    (wants_args ? chunk_decode : chunk_decode_without_args)(
        &store->codec, buffer_view(&store->block.payload), &block->head, &block->batch);
    if (store->time_shift)
        shift_rows(block, store->time_shift);
    if (store->shows_progress)
        progress_update((store->bytes_read += store->block.payload.count) % store->file.size,
                        store->file.size);
    const struct row *rows = block->batch.rows.items;
    size_t ordered = 1;
    while (ordered < block->batch.rows.count && rows[ordered - 1].id <= rows[ordered].id)
        ordered++;
    block->ids_ascend = ordered == block->batch.rows.count;
    return block;
}

/* A damaged node only indexed its rows. They are found again by scanning the file before it. */
static void rebuild_node(struct store *store, const struct series *series,
                         const struct tree_entry *entry, struct tree_node *node)
{
    struct tree_node leaves = {0};
    struct batch batch = {0};
    struct block *block = &store->block;
    for (uint64_t offset = BLOCK_FIRST_OFFSET;
         offset < (uint64_t)entry->offset && block_scan(&store->file, offset, block);
         offset = block->next_offset) {
        struct view payload = buffer_view(&block->payload);
        struct chunk_head head;
        if (block->type == BLOCK_ROWS && chunk_decode_head(&payload, &head) &&
            head.serial == series->serial &&
            chunk_decode(&store->codec, buffer_view(&block->payload), &head, &batch))
            tree_add_leaves(&leaves, block->offset, &head, &batch);
    }
    int64_t missing = entry->summary.count;
    node->entries.count = 0;
    vec_each (leaf, &leaves.entries)
        if ((uint64_t)wrapping_sub(leaf->first_row, entry->first_row) <
            (uint64_t)entry->summary.count) {
            *vec_push(&node->entries) = *leaf;
            missing = wrapping_sub(missing, leaf->summary.count);
        }
    vec_free(&leaves.entries);
    batch_free(&batch);

    report_damage(store, (uint64_t)entry->offset,
                  (struct diagnostic){
                      .severity = SEVERITY_LOSS,
                      .name = "corrupt_index",
                      .message = "the report is corrupt: a damaged part of its index was rebuilt",
                      .count = 1,
                  });
    if (missing > 0)
        store_report_lost_rows(store, series, entry, missing);
}

struct cached *store_hold_node(struct store *store, const struct series *series,
                               const struct tree_entry *entry)
{
    bool is_new;
    struct cached *block = cache_hold(&store->cache, (uint64_t)entry->offset, BLOCK_NODE, &is_new);
    if (is_new &&
        (!read_block(store, block->offset, BLOCK_NODE) ||
         !tree_node_decode(&store->codec, buffer_view(&store->block.payload), entry, &block->node)))
        rebuild_node(store, series, entry, &block->node);
    if (is_new)
        vec_each (child, &block->node.entries)
            shift_summary(&child->summary, store->time_shift);
    return block;
}

static const struct dictionary_page *find_page(const struct store *store, enum dictionary_kind kind,
                                               uint32_t id)
{
    const struct dictionary_page *pages = store->catalog.pages[kind].items;
    size_t low = 0, high = store->catalog.pages[kind].count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (id < pages[middle].first_id)
            high = middle;
        else if (id - pages[middle].first_id >= pages[middle].count)
            low = middle + 1;
        else
            return &pages[middle];
    }
    return NULL;
}

static struct view find_entry(struct store *store, enum dictionary_kind kind, uint32_t id)
{
    struct view entry = {.bad = true};
    const struct dictionary_page *page = find_page(store, kind, id);
    if (page) {
        bool is_new;
        struct cached *block = cache_hold(&store->cache, page->offset, BLOCK_DICTIONARY, &is_new);
        if (is_new &&
            (!read_block(store, page->offset, BLOCK_DICTIONARY) ||
             !dictionary_decode(&store->codec, buffer_view(&store->block.payload), &block->names)))
            block->names.entries.count = 0;
        if (id - page->first_id < block->names.entries.count)
            entry = block->names.entries.items[id - page->first_id];
        block->worth_keeping = true;
        cache_release(&store->cache, block);
    }
    if (entry.bad)
        report_damage(store, page ? page->offset : 0,
                      (struct diagnostic){
                          .severity = SEVERITY_LOSS,
                          .name = "corrupt_names",
                          .message = "the report is corrupt: lost names read [damaged]",
                          .count = page ? page->count : 1,
                      });
    return entry;
}

void store_verify_names(struct store *store)
{
    for (unsigned kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_each (page, &store->catalog.pages[kind])
            find_entry(store, kind, page->first_id);
}

const char *store_string(struct store *store, uint32_t id)
{
    if (!id)
        return NULL;
    struct view entry = find_entry(store, DICTIONARY_STRINGS, id);
    return entry.size && !entry.at[entry.size - 1] ? entry.at : damaged_text;
}

struct label store_label(struct store *store, uint32_t id)
{
    if (!id)
        return (struct label){"", "", "", 0};
    struct view entry = find_entry(store, DICTIONARY_LABELS, id);
    struct label label;
    label.color = view_at_most(&entry, UINT32_MAX);
    label.source = view_string(&entry);
    label.domain = view_string(&entry);
    label.name = view_string(&entry);
    return label.source && label.domain && label.name ? label
                                                      : (struct label){damaged_text, "", "", 0};
}

bool store_frame(struct store *store, uint32_t id, struct frame *frame)
{
    if (!id)
        return false;
    struct view entry = find_entry(store, DICTIONARY_FRAMES, id);
    return view_copy(&entry, frame, sizeof *frame) && frame->parent < id;
}

bool store_next_frame(struct store *store, uint32_t *id, struct frame *frame)
{
    while (*id < UINT32_MAX) {
        if (!find_page(store, DICTIONARY_FRAMES, ++*id)) {
            uint32_t next = 0; /* past a page that is lost */
            vec_each (page, &store->catalog.pages[DICTIONARY_FRAMES])
                if (!next && page->first_id > *id)
                    next = page->first_id;
            if (!next)
                return false;
            *id = next;
        }
        if (store_frame(store, *id, frame))
            return true;
    }
    return false;
}
