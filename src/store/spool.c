#include "store/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/catalog_codec.h"
#include "store/passing_labels.h"

#define SMALLEST_GAIN (64 * KIB)

void spool_begin(struct store_writer *writer)
{
    writer->is_spool = true;
    vec_each (series, &writer->series)
        tree_builder_free(&(*series)->tree);
    passing_labels_begin(writer);
}

void spool_forget(struct store_writer *writer, struct series_writer *series, int64_t before,
                  bool is_live)
{
    if (series->waiting.rows.count && row_end(series->waiting.rows.items) < before)
        series_writer_retire_rows(writer, series);
    int64_t last_value = INT64_MIN;
    bool is_at_rest =
        series->ends_at_zero && series->blocks.count && vec_last(&series->blocks).end < before;
    vec_each (block, &series->blocks)
        if (series->head.shape == SHAPE_COUNTER && is_live && !is_at_rest && block->end < before)
            last_value = MAX(last_value, block->end);
    size_t kept = 0;
    vec_each (block, &series->blocks) {
        if (block->end >= before || block->end == last_value)
            series->blocks.items[kept++] = *block;
        else
            writer->superseded_bytes += block->size;
    }
    series->blocks.count = kept;
}

/* Once there are many, those that are close together are joined. */
void spool_note(struct store_writer *writer, struct occurrence occurrence)
{
    enum { MANY = 1 << 16, SEARCHED = 64 };
    size_t count = writer->occurrences.count;
    for (size_t back = 1; count >= MANY && back <= SEARCHED; back++) {
        struct occurrence *near = &writer->occurrences.items[count - back];
        if (near->row == occurrence.row && llabs(near->ts - occurrence.ts) < NS_PER_S / 10) {
            near->count = wrapping_add(near->count, occurrence.count);
            near->dur = wrapping_add(near->dur, occurrence.dur);
            return;
        }
    }
    *vec_push(&writer->occurrences) = occurrence;
}

void spool_forget_notes(struct store_writer *writer, int64_t before)
{
    size_t kept = 0;
    vec_each (each, &writer->occurrences)
        if (each->ts + each->dur >= before)
            writer->occurrences.items[kept++] = *each;
    writer->occurrences.count = kept;
}

bool spool_is_sparse(const struct store_writer *writer, int64_t forgotten_until)
{
    return writer->superseded_bytes + passing_labels_bytes(writer, forgotten_until) >
           MAX(writer->file.size / 4, SMALLEST_GAIN);
}

/* Gives its new offset. */
static uint64_t copy_block(const struct block_file *from, struct block_file *to, uint64_t offset)
{
    struct block block = {0};
    if (block_read(from, offset, &block))
        offset = block_append(to, block.type, 0, buffer_view(&block.payload));
    else
        to->write_error = EIO;
    vec_free(&block.payload);
    return offset;
}

static void forget_clocks(struct catalog *catalog, int64_t before)
{
    size_t kept = 0;
    vec_each (clock, &catalog->clocks)
        if (clock->ts >= before)
            catalog->clocks.items[kept++] = *clock;
    catalog->clocks.count = catalog->clocks_written = kept;
}

/* `offsets` has the new place of each page, and then of each block. */
static void settle_in(struct store_writer *writer, struct block_file file, const uint64_t *offsets)
{
    writer->file = file;
    writer->unjournaled.count = 0;
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_each (page, &writer->catalog.pages[kind])
            page->offset = *offsets++;
    size_t kept = 0;
    vec_each (each, &writer->series) {
        struct series_writer *series = *each;
        if (!series->blocks.count && !series->waiting.rows.count) {
            map_remove(&writer->series_by_key,
                       series_key(series->head.track, series->head.shape, series->head.lane));
            series_writer_clear(writer, series);
            free(series);
            continue;
        }
        writer->series.items[kept++] = series;
        vec_each (block, &series->blocks)
            block->offset = *offsets++;
        series->journaled = 0;
        series->unjournaled = series->waiting.rows.count;
        if (series->unjournaled)
            *vec_push(&writer->unjournaled) = series;
    }
    writer->series.count = kept;
}

int spool_move(struct store_writer *writer, int fd, int64_t forgotten_until)
{
    struct catalog *catalog = &writer->catalog;
    store_flush_references(writer);
    passing_labels_shed(writer, forgotten_until);
    forget_clocks(catalog, forgotten_until);

    struct block_file to;
    VEC(uint64_t) offsets = {0};
    vec_reserve(&offsets, 1);
    block_file_create(&to, fd);
    catalog_write(catalog, CATALOG_DESCRIPTION, &to, &writer->codec);
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_each (page, &catalog->pages[kind])
            *vec_push(&offsets) = copy_block(&writer->file, &to, page->offset);
    vec_each (series, &writer->series)
        vec_each (block, &(*series)->blocks)
            *vec_push(&offsets) = copy_block(&writer->file, &to, block->offset);

    close(to.write_error ? fd : writer->file.fd);
    if (!to.write_error)
        settle_in(writer, to, offsets.items);
    writer->superseded_bytes = 0;
    vec_free(&offsets);
    return to.write_error;
}

void spool_freeze(struct store_writer *writer)
{
    writer->is_frozen = true;
    writer->watcher.see = NULL;
}

void spool_hand_over_names(struct store_writer *frozen, struct store_writer *to)
{
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++) {
        vec_each (page, &frozen->catalog.pages[kind]) {
            *vec_push(&to->catalog.pages[kind]) = *page;
            vec_last(&to->catalog.pages[kind]).offset =
                copy_block(&frozen->file, &to->file, page->offset);
        }
        to->dictionaries[kind] = frozen->dictionaries[kind];
        frozen->dictionaries[kind] = (struct dictionary_writer){0};
    }
}

void spool_review(struct store_writer *writer)
{
    for (size_t i = 0; writer->watcher.see && i < writer->series.count; i++)
        series_writer_review(writer, writer->series.items[i]);
}

const struct batch *spool_scan_next(struct spool_scan *scan)
{
    const struct series_writer *series = scan->series;
    struct store_writer *writer = scan->writer;
    while (scan->next_block < series->blocks.count) {
        const struct run_block *next = &series->blocks.items[scan->next_block++];
        struct chunk_head head;
        if (next->end < scan->min_end || next->first_ts > scan->max_ts)
            continue;
        if (block_read(&writer->file, next->offset, &scan->block) &&
            chunk_decode(&writer->codec, buffer_view(&scan->block.payload), &head, &scan->batch))
            return &scan->batch;
        writer->file.write_error = EIO;
    }
    return scan->next_block++ == series->blocks.count ? &series->waiting : NULL;
}

void spool_scan_free(struct spool_scan *scan)
{
    vec_free(&scan->block.payload);
    batch_free(&scan->batch);
}
