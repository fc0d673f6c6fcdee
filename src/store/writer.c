#include "store/writer.h"

#include <unistd.h>

#include "store/catalog_codec.h"
#include "store/passing_labels.h"

#define WAITING_BUDGET (64 * MIB)
#define JOURNAL_BLOCK_BYTES MIB

struct store_writer *store_create(int fd)
{
    struct store_writer *writer = NEW(struct store_writer);
    catalog_init(&writer->catalog);
    block_file_create(&writer->file, fd);
    return writer;
}

void store_writer_free(struct store_writer *writer)
{
    vec_each (series, &writer->series) {
        series_writer_clear(writer, *series);
        free(*series);
    }
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++)
        dictionary_writer_free(&writer->dictionaries[kind]);
    vec_free(&writer->series);
    vec_free(&writer->unjournaled);
    vec_free(&writer->events_numbered);
    vec_free(&writer->scratch);
    vec_free(&writer->journal);
    vec_free(&writer->occurrences);
    vec_free(&writer->passing.marks);
    vec_free(&writer->passing.turns);
    map_free(&writer->series_by_key, NULL);
    batch_free(&writer->open_spans);
    codec_free(&writer->codec);
    catalog_free(&writer->catalog);
    close(writer->file.fd);
    free(writer);
}

uint32_t store_add_track(struct store_writer *writer, const struct track *track)
{
    if (writer->catalog.tracks.count >= TRACK_LIMIT)
        return 0;
    struct track numbered = *track;
    numbered.id = (uint32_t)writer->catalog.tracks.count;
    catalog_put_track(&writer->catalog, &numbered);
    vec_extend(&writer->events_numbered, numbered.id + 1);
    return numbered.id;
}

static void flush_dictionary(struct store_writer *writer, enum dictionary_kind kind)
{
    uint64_t before = writer->file.size;
    dictionary_flush(&writer->dictionaries[kind], kind, &writer->catalog, &writer->file,
                     &writer->codec);
    if (kind == DICTIONARY_LABELS)
        writer->passing.bytes += writer->file.size - before;
}

static uint32_t add_entry(struct store_writer *writer, enum dictionary_kind kind, struct view entry)
{
    uint32_t id = dictionary_add(&writer->dictionaries[kind], entry);
    if (writer->dictionaries[kind].page.count >= DICTIONARY_PAGE_BYTES && !writer->is_frozen) {
        if (kind == DICTIONARY_FRAMES)
            flush_dictionary(writer, DICTIONARY_STRINGS);
        flush_dictionary(writer, kind);
    }
    return id;
}

uint32_t store_add_string(struct store_writer *writer, const char *text)
{
    return add_entry(writer, DICTIONARY_STRINGS, view_of(text, strlen(text) + 1));
}

uint32_t store_add_label(struct store_writer *writer, const struct label *label, bool is_passing)
{
    struct buffer *entry = &writer->scratch;
    entry->count = 0;
    buffer_add_varint(entry, label->color);
    buffer_add_string(entry, label->source);
    buffer_add_string(entry, label->domain);
    buffer_add_string(entry, label->name);
    uint32_t id = add_entry(writer, DICTIONARY_LABELS, buffer_view(entry));
    passing_labels_note(writer, id, is_passing);
    return id;
}

static const char *name_in_label(struct view entry)
{
    view_varint(&entry);
    view_section(&entry);
    view_section(&entry);
    return view_string(&entry);
}

const char *store_recall_label_name(const struct store_writer *writer, uint32_t id)
{
    return name_in_label(dictionary_recall(&writer->dictionaries[DICTIONARY_LABELS], id));
}

bool store_read_page(struct store_writer *writer, const struct dictionary_page *page,
                     struct dictionary_entries *entries)
{
    struct block block = {0};
    bool is_read = block_read(&writer->file, page->offset, &block) &&
                   dictionary_decode(&writer->codec, buffer_view(&block.payload), entries);
    vec_free(&block.payload);
    return is_read;
}

char *store_find_label_name(struct store_writer *writer, uint32_t id)
{
    struct dictionary_entries entries = {0};
    const char *name = store_recall_label_name(writer, id);
    vec_each (page, &writer->catalog.pages[DICTIONARY_LABELS])
        if (!name && id - page->first_id < page->count && store_read_page(writer, page, &entries))
            name = name_in_label(entries.entries.items[id - page->first_id]);
    char *copy = xstrdup(name ? name : "");
    dictionary_entries_free(&entries);
    return copy;
}

uint32_t store_add_frame(struct store_writer *writer, const struct frame *frame)
{
    return add_entry(writer, DICTIONARY_FRAMES, view_of(frame, sizeof *frame));
}

static void write_catalog_changes(struct store_writer *writer)
{
    catalog_write(&writer->catalog, CATALOG_CHANGES, &writer->file, &writer->codec);
}

void store_flush_references(struct store_writer *writer)
{
    for (unsigned kind = 0; kind < DICTIONARY_COUNT; kind++)
        flush_dictionary(writer, kind);
    if (writer->catalog.changed_tracks.count)
        write_catalog_changes(writer);
}

struct series_writer *series_writer_create(struct store_writer *writer, uint32_t track,
                                           enum shape shape, uint32_t lane)
{
    struct series_writer *series = NEW(struct series_writer);
    series->head = (struct chunk_head){
        .serial = ++writer->last_serial, .track = track, .shape = shape, .lane = lane};
    series->horizon = INT64_MIN;
    *vec_push(&writer->series) = series;
    return series;
}

struct series_writer *store_series(struct store_writer *writer, uint32_t track, enum shape shape,
                                   uint32_t lane)
{
    uint64_t key = series_key(track, shape, lane);
    struct series_writer *series = map_get(&writer->series_by_key, key);
    if (!series) {
        series = series_writer_create(writer, track, shape, lane);
        map_put(&writer->series_by_key, key, series);
    }
    return series;
}

static void count_waiting_bytes(struct store_writer *writer, struct series_writer *series)
{
    size_t bytes = batch_bytes(&series->waiting);
    writer->waiting_bytes += bytes - series->counted_bytes;
    series->counted_bytes = bytes;
}

void series_writer_clear(struct store_writer *writer, struct series_writer *series)
{
    batch_free(&series->waiting);
    count_waiting_bytes(writer, series);
    vec_free(&series->blocks);
    tree_builder_free(&series->tree);
}

/* Whether the waiting rows continue the series as it is: by start, and without overlaps where
 * lanes are yet to be given. Collects their kinds on the way. */
static bool continues_in_order(struct series_writer *series, int64_t *horizon, int64_t *end)
{
    bool needs_gaps = series->head.lane == LANE_AUTO;
    bool in_order = true;
    uint64_t kinds = 0;
    int64_t reached = series->horizon, latest = INT64_MIN;
    vec_each (row, &series->waiting.rows) {
        in_order &= row->ts >= reached;
        reached = needs_gaps ? row_end(row) : row->ts;
        latest = MAX(latest, row_end(row));
        kinds |= KIND_BIT(row->kind);
    }
    series->kinds |= kinds;
    *horizon = reached;
    *end = latest;
    return in_order;
}

static void index_block(struct store_writer *writer, struct series_writer *series, uint64_t offset)
{
    struct tree_node leaves = {0};
    tree_add_leaves(&leaves, offset, &series->head, &series->waiting);
    vec_each (leaf, &leaves.entries)
        tree_builder_add(&series->tree, &writer->file, &writer->codec, leaf);
    vec_free(&leaves.entries);
}

void series_writer_review(struct store_writer *writer, struct series_writer *series)
{
    const struct span_watcher *watcher = &writer->watcher;
    const struct row *rows = series->waiting.rows.items;
    if (!watcher->see || series->head.shape != SHAPE_SPAN)
        return;
    for (; series->reviewed < series->waiting.rows.count; series->reviewed++)
        if (UNLIKELY(rows[series->reviewed].dur >= watcher->shortest))
            watcher->see(watcher->context, &rows[series->reviewed]);
}

void series_writer_flush(struct store_writer *writer, struct series_writer *series)
{
    struct batch *batch = &series->waiting;
    if (!batch->rows.count || writer->is_frozen)
        return;
    series_writer_review(writer, series);
    int64_t horizon, end;
    if (series->sorts_ties || !continues_in_order(series, &horizon, &end)) {
        batch_sort(batch);
        series->disordered |= !continues_in_order(series, &horizon, &end);
    }
    series->horizon = horizon + (series->sorts_ties && horizon < INT64_MAX);

    store_flush_references(writer);
    writer->scratch.count = 0;
    chunk_encode(&writer->codec, &writer->scratch, &series->head, batch, 0);
    uint64_t offset = block_append(&writer->file, BLOCK_ROWS, series->derived ? BLOCK_DERIVED : 0,
                                   buffer_view(&writer->scratch));
    *vec_push(&series->blocks) =
        (struct run_block){offset, batch->rows.items[0].ts, vec_last(&batch->rows).ts, end,
                           writer->file.size - offset};
    if (!series->disordered && !writer->is_spool)
        index_block(writer, series, offset);
    series->ends_at_zero = !vec_last(&batch->rows).number;
    series->file_bytes += writer->file.size - offset;
    series->head.first_row += batch->rows.count;
    series->journaled = series->reviewed = 0;
    batch_clear(batch);
}

void series_writer_retire_rows(struct store_writer *writer, struct series_writer *series)
{
    series_writer_flush(writer, series);
    batch_free(&series->waiting);
    count_waiting_bytes(writer, series);
}

/* Flushes the series that hold most, until half of the budget is free. */
static void relieve_memory(struct store_writer *writer)
{
    for (size_t threshold = 128 * KIB; writer->waiting_bytes > WAITING_BUDGET / 2; threshold /= 4)
        vec_each (each, &writer->series) {
            struct series_writer *series = *each;
            if (series->counted_bytes > threshold && writer->waiting_bytes > WAITING_BUDGET / 2)
                series_writer_retire_rows(writer, series);
        }
}

void store_tend_series(struct store_writer *writer, struct series_writer *series)
{
    if (!series->unjournaled) {
        series->unjournaled = true;
        *vec_push(&writer->unjournaled) = series;
    }
    if (batch_is_full(&series->waiting))
        series_writer_flush(writer, series);
    count_waiting_bytes(writer, series);
    if (writer->waiting_bytes > WAITING_BUDGET && !writer->is_frozen)
        relieve_memory(writer);
}

static void flush_journal(struct store_writer *writer)
{
    if (!writer->journal.count)
        return;
    store_flush_references(writer);
    uint64_t offset = block_append(&writer->file, BLOCK_JOURNAL, 0, buffer_view(&writer->journal));
    writer->superseded_bytes += writer->file.size - offset;
    writer->journal.count = 0;
}

static void journal_rows(struct store_writer *writer, const struct chunk_head *head,
                         const struct batch *batch, size_t skip)
{
    if (skip == batch->rows.count)
        return;
    writer->scratch.count = 0;
    chunk_encode(&writer->codec, &writer->scratch, head, batch, skip);
    buffer_add_section(&writer->journal, buffer_view(&writer->scratch));
    if (writer->journal.count >= JOURNAL_BLOCK_BYTES)
        flush_journal(writer);
}

static void journal_open_spans(struct store_writer *writer)
{
    struct chunk_head head = {.shape = SHAPE_SPAN, .lane = LANE_OPEN};
    journal_rows(writer, &head, &writer->open_spans, 0);
    batch_clear(&writer->open_spans);
}

void store_announce(struct store_writer *writer, const struct row *row, const struct arg *args)
{
    batch_add(&writer->open_spans, row, args);
    if (batch_is_full(&writer->open_spans))
        journal_open_spans(writer);
}

void store_checkpoint(struct store_writer *writer)
{
    journal_open_spans(writer);
    vec_each (each, &writer->unjournaled) {
        struct series_writer *series = *each;
        journal_rows(writer, &series->head, &series->waiting, series->journaled);
        series->journaled = series->waiting.rows.count;
        series->unjournaled = false;
    }
    writer->unjournaled.count = 0;
    flush_journal(writer);

    uint64_t before = writer->file.size;
    write_catalog_changes(writer);
    writer->superseded_bytes += writer->file.size - before;
}
