#include "store/recover.h"

#include <errno.h>

#include "store/catalog_codec.h"

/* Journaled rows of one series. The block that they later went into, if found, replaces them. */
struct journaled {
    struct chunk_head head;
    struct batch batch;
};

struct recovery {
    struct store_writer *writer;
    struct map journaled; /* by serial */
    struct map open_spans; /* by id: a batch of one row */
    struct batch batch;
    uint64_t lost_bytes;
    bool too_new;
};

static void free_batch(void *batch)
{
    if (batch)
        batch_free(batch);
    free(batch);
}

static void replay_row(struct store_writer *writer, struct series_writer *series,
                       const struct batch *batch, const struct row *row)
{
    catalog_set_end(&writer->catalog, row_end(row));
    store_append(writer, series, row, batch_args(batch, row));
}

static struct series_writer *series_for(struct store_writer *writer, uint32_t track,
                                        enum shape shape, uint32_t lane)
{
    catalog_require_track(&writer->catalog, track);
    const struct track *described = catalog_track(&writer->catalog, track);
    if (!described || (described->flags & TRACK_DERIVED) || shape == SHAPE_ROLLUP)
        return NULL; /* computed again from what survived */
    return store_series(writer, track, shape, lane);
}

static void replay_batch(struct recovery *recovery, const struct chunk_head *head,
                         const struct batch *batch)
{
    struct series_writer *series =
        series_for(recovery->writer, head->track, head->shape, head->lane);
    if (!series)
        return;
    vec_each (row, &batch->rows) {
        if (head->shape == SHAPE_SPAN)
            free_batch(map_remove(&recovery->open_spans, row->id));
        replay_row(recovery->writer, series, batch, row);
    }
}

/* The series' journaled rows, after replaying those whose own block has gone missing. */
static struct journaled *journaled_for(struct recovery *recovery, const struct chunk_head *head)
{
    struct journaled *journaled = map_get(&recovery->journaled, head->serial);
    if (!journaled) {
        journaled = NEW(struct journaled);
        map_put(&recovery->journaled, head->serial, journaled);
    } else if (journaled->head.first_row != head->first_row) {
        replay_batch(recovery, &journaled->head, &journaled->batch);
        batch_free(&journaled->batch);
    }
    journaled->head = *head;
    return journaled;
}

static bool take_rows(struct recovery *recovery, struct view payload)
{
    struct chunk_head head;
    if (!chunk_decode(&recovery->writer->codec, payload, &head, &recovery->batch) ||
        head.lane == LANE_OPEN)
        return false;
    batch_free(&journaled_for(recovery, &head)->batch);
    replay_batch(recovery, &head, &recovery->batch);
    return true;
}

static bool take_journal(struct recovery *recovery, struct view payload)
{
    while (payload.size) {
        struct chunk_head head;
        const struct batch *batch = &recovery->batch;
        if (!chunk_decode(&recovery->writer->codec, view_section(&payload), &head,
                          &recovery->batch))
            return false;
        struct journaled *journaled =
            head.lane == LANE_OPEN ? NULL : journaled_for(recovery, &head);
        vec_each (row, &batch->rows) {
            struct batch *into = journaled ? &journaled->batch : NEW(struct batch);
            batch_add(into, row, batch_args(batch, row));
            if (!journaled)
                free_batch(map_put(&recovery->open_spans, row->id, into));
        }
    }
    return true;
}

static bool take_dictionary(struct store_writer *writer, struct view payload)
{
    struct view head = payload;
    enum dictionary_kind kind;
    struct dictionary_page page;
    if (!dictionary_decode_head(&head, &kind, &page) ||
        page.first_id <= writer->dictionaries[kind].forgotten)
        return false;
    page.offset = block_append(&writer->file, BLOCK_DICTIONARY, 0, payload);
    *vec_push(&writer->catalog.pages[kind]) = page;
    writer->dictionaries[kind].forgotten = page.first_id + page.count - 1;
    return true;
}

static bool take_catalog(struct recovery *recovery, const struct block *block)
{
    enum catalog_result result =
        catalog_read(&recovery->writer->catalog,
                     block->type == BLOCK_FOOTER ? CATALOG_DESCRIPTION : CATALOG_CHANGES,
                     buffer_view(&block->payload), &recovery->writer->codec);
    recovery->too_new |= result == CATALOG_TOO_NEW;
    return result == CATALOG_READ;
}

static bool take_block(struct recovery *recovery, const struct block *block)
{
    struct view payload = buffer_view(&block->payload);
    switch (block->type) {
    case BLOCK_ROWS:
        return (block->flags & BLOCK_DERIVED) || take_rows(recovery, payload);
    case BLOCK_JOURNAL:
        return take_journal(recovery, payload);
    case BLOCK_DICTIONARY:
        return take_dictionary(recovery->writer, payload);
    case BLOCK_CATALOG:
    case BLOCK_FOOTER:
        return take_catalog(recovery, block);
    default:
        recovery->too_new |= block->type >= BLOCK_TYPE_END && (block->flags & BLOCK_REQUIRED);
        return true;
    }
}

static void replay_leftovers(struct recovery *recovery)
{
    struct store_writer *writer = recovery->writer;
    map_each (slot, &recovery->journaled) {
        struct journaled *journaled = slot->value;
        replay_batch(recovery, &journaled->head, &journaled->batch);
        batch_free(&journaled->batch);
    }
    map_each (slot, &recovery->open_spans) {
        struct batch *batch = slot->value;
        struct row *row = batch->rows.items;
        struct series_writer *series = series_for(writer, event_track(row->id) % TRACK_LIMIT,
                                                  SHAPE_SPAN, lane_of_depth(row->depth));
        row->depth = MAX(row->depth, 0);
        row->dur = MAX(wrapping_sub(writer->catalog.end, row->ts), 0);
        row->flags |= ROW_UNFINISHED;
        if (series)
            replay_row(writer, series, batch, row);
    }
}

static void explain(struct recovery *recovery, const struct block_file *file, bool saw_trailer)
{
    struct diagnostic diagnostic = {.severity = SEVERITY_LOSS, .source = "store", .count = 1};
    char *message;
    if (file->write_error) {
        bool full = file->write_error == ENOSPC || file->write_error == EDQUOT;
        diagnostic.name = full ? "disk_full" : "write_failed";
        message =
            xformat("the recording stopped early, because the report could not be written: %s",
                    strerror(file->write_error));
    } else if (!saw_trailer) {
        diagnostic.name = "truncated";
        message = xstrdup("the report is truncated, or its recorder was killed or is still "
                          "running; what is intact was recovered");
    } else {
        diagnostic.name = "corrupt";
        message = xstrdup("the report is corrupt; what is intact was recovered");
    }
    diagnostic.message = message;
    catalog_diagnose(&recovery->writer->catalog, &diagnostic);
    free(message);

    diagnostic.name = "corrupt_bytes";
    diagnostic.message = "bytes of the report are in no intact block";
    diagnostic.count = (int64_t)recovery->lost_bytes;
    if (recovery->lost_bytes)
        catalog_diagnose(&recovery->writer->catalog, &diagnostic);
}

bool store_recover(int fd, struct store_writer *writer, struct error *error)
{
    struct block_file file;
    if (!block_file_open(&file, fd, error))
        return false;
    struct recovery recovery = {.writer = writer};
    struct block block = {0};
    uint64_t offset = BLOCK_FIRST_OFFSET;
    for (; !recovery.too_new && block_scan(&file, offset, &block); offset = block.next_offset) {
        bool taken = take_block(&recovery, &block);
        recovery.lost_bytes += (taken ? block.offset : block.next_offset) - offset;
    }
    recovery.lost_bytes += file.size - offset;
    replay_leftovers(&recovery);
    if (block.type != BLOCK_TRAILER || recovery.lost_bytes || file.header_damaged)
        explain(&recovery, &file, block.type == BLOCK_TRAILER);
    vec_extend(&writer->events_numbered, writer->catalog.tracks.count);

    map_free(&recovery.journaled, free);
    map_free(&recovery.open_spans, free_batch);
    batch_free(&recovery.batch);
    vec_free(&block.payload);
    return !recovery.too_new ||
           fail(error, "it holds data that this Tutti does not know; upgrade Tutti");
}
