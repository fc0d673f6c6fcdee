/* Writes a report. Rows may arrive in any order; memory stays bounded whatever their number.
 *
 * A series collects rows until it has a block of them. A checkpoint copies the rows that are
 * still waiting into a journal block, so a crash costs little and slow series are not cut into
 * slivers. Sealing sorts the series that need it, gives overlaps their lanes, and adds the footer.
 *
 * A failed write, such as on a full disk, turns all later ones into nothing: see store_failure. */
#pragma once

#include "base/map.h"
#include "store/dictionary.h"

struct run_block {
    uint64_t offset;
    int64_t first_ts, last_ts, end;
    uint64_t size;
};

struct series_writer {
    struct batch waiting;
    struct chunk_head head; /* first_row counts the rows written so far */
    size_t journaled; /* how many waiting rows a journal holds already */
    size_t reviewed; /* how many of them the watcher has seen */
    size_t counted_bytes; /* this series' share of store_writer.waiting_bytes */
    bool unjournaled; /* listed in store_writer.unjournaled */
    bool derived; /* made by sealing, from other blocks */
    bool sorts_ties; /* rows that start together must be in the order of row_compare too */
    bool ends_at_zero; /* the number in the last row of its last block */
    bool disordered; /* sealing has to merge its blocks */
    int64_t horizon; /* a later block that starts before this disorders the series */
    uint64_t kinds, file_bytes;
    VEC(struct run_block) blocks;
    struct tree_builder tree;
};

/* See passing_labels.h. */
struct passing_labels {
    uint32_t first_id, since_turn;
    uint64_t bytes; /* of the pages since the last turn */
    VEC(bool) marks; /* from that id on */
    VEC(struct label_turn {
        int64_t ts;
        uint32_t last_id;
        uint64_t bytes;
    }) turns;
};

/* Is shown the spans that last at least that long. It must not write. */
struct span_watcher {
    void (*see)(void *context, const struct row *span);
    void *context;
    int64_t shortest;
};

/* Of the diagnostic in that row of the catalog. */
struct occurrence {
    size_t row;
    int64_t ts, count, dur;
};

struct store_writer {
    struct catalog catalog;
    struct block_file file;
    struct codec codec;
    struct dictionary_writer dictionaries[DICTIONARY_COUNT];
    VEC(uint32_t) events_numbered; /* by track */
    struct map series_by_key;
    VEC(struct series_writer *) series, unjournaled;
    uint32_t last_serial;
    struct batch open_spans;
    struct buffer scratch, journal;
    size_t waiting_bytes;
    uint64_t blocks_merged, blocks_to_merge; /* the progress of a seal */
    uint64_t superseded_bytes; /* in blocks that a finished report does not need */

    bool is_spool, is_frozen; /* see spool.h */
    struct passing_labels passing;
    struct span_watcher watcher;
    VEC(struct occurrence) occurrences;
};

/* Takes over the descriptor of an empty file, open for reading and writing. */
struct store_writer *store_create(int fd);
void store_writer_free(struct store_writer *writer);

/* The errno that stopped the writer, or 0. */
static inline int store_failure(const struct store_writer *writer)
{
    return writer->file.write_error;
}

/* Gives the new track's id, or 0 once there are TRACK_LIMIT. */
uint32_t store_add_track(struct store_writer *writer, const struct track *track);

uint32_t store_add_string(struct store_writer *writer, const char *text);
uint32_t store_add_label(struct store_writer *writer, const struct label *label, bool is_passing);
/* NULL if the writer has forgotten it. It lasts until a label is added. */
const char *store_recall_label_name(const struct store_writer *writer, uint32_t id);
/* The same, to free, even if that takes reading the file. */
char *store_find_label_name(struct store_writer *writer, uint32_t id);
uint32_t store_add_frame(struct store_writer *writer, const struct frame *frame);

/* Gives 0 once the track has used up its numbers. */
static inline uint64_t store_new_id(struct store_writer *writer, uint32_t track)
{
    uint32_t *numbered = &writer->events_numbered.items[track];
    return LIKELY(*numbered < UINT32_MAX) ? event_id(track, ++*numbered) : 0;
}

/* `lane` is a span's depth, or LANE_AUTO, or 0 for other shapes. One track does not mix given
 * depths with LANE_AUTO. The series lasts until the next seal, or spool_move. */
struct series_writer *store_series(struct store_writer *writer, uint32_t track, enum shape shape,
                                   uint32_t lane);

static inline uint32_t lane_of_depth(int64_t depth)
{
    return depth < 0 ? LANE_AUTO : (uint32_t)MIN(depth, LANE_DEEPEST);
}

void store_tend_series(struct store_writer *writer, struct series_writer *series);

static inline void store_append(struct store_writer *writer, struct series_writer *series,
                                const struct row *row, const struct arg *args)
{
    bool grows = series->waiting.rows.count == series->waiting.rows.capacity || row->arg_count;
    batch_add(&series->waiting, row, args);
    if (UNLIKELY(grows || !series->unjournaled || series->waiting.rows.count == CHUNK_ROWS))
        store_tend_series(writer, series);
}

/* The same for a row without arguments, which the caller fills in place. NULL if the series needs
 * tending: use store_append then. */
static inline struct row *store_append_in_place(struct series_writer *series)
{
    size_t count = series->waiting.rows.count;
    if (UNLIKELY(count + 1 >= MIN(series->waiting.rows.capacity, CHUNK_ROWS) ||
                 !series->unjournaled))
        return NULL;
    return &series->waiting.rows.items[series->waiting.rows.count++];
}

/* Tells the next checkpoint of a span that has begun; once is enough. If the report has to be
 * recovered before the span is appended, it shows as unfinished. Depth -1 means LANE_AUTO. */
void store_announce(struct store_writer *writer, const struct row *row, const struct arg *args);
/* Makes everything so far recoverable. */
void store_checkpoint(struct store_writer *writer);

/* Makes the file a finished report. Rows may still be added to new tracks, for another seal. */
void store_seal(struct store_writer *writer);

/* For the store's other files. */
static inline uint64_t series_key(uint32_t track, enum shape shape, uint32_t lane)
{
    return (uint64_t)track << 32 | shape << 16 | lane;
}

struct series_writer *series_writer_create(struct store_writer *writer, uint32_t track,
                                           enum shape shape, uint32_t lane);
void series_writer_flush(struct store_writer *writer, struct series_writer *series);
/* Flushes it, and frees the room that its rows had. */
void series_writer_retire_rows(struct store_writer *writer, struct series_writer *series);
void series_writer_review(struct store_writer *writer, struct series_writer *series);
bool store_read_page(struct store_writer *writer, const struct dictionary_page *page,
                     struct dictionary_entries *entries);
void series_writer_clear(struct store_writer *writer, struct series_writer *series);
/* Writes the names and tracks that the next rows may refer to. */
void store_flush_references(struct store_writer *writer);
