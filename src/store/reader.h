/* Reads a sealed report. Opening takes only the footer; blocks are read when rows are asked for.
 * Damage found on the way costs only the block that has it, and is added to the diagnostics. */
#pragma once

#include "store/cache.h"

struct store {
    struct catalog catalog; /* its series are sorted by track, shape and lane */
    struct block_file file;
    struct codec codec;
    struct cache cache;
    struct block block;
    struct map damage_reported;
    int64_t time_shift; /* subtracted from each stored time as it is read */
    bool was_imported; /* by this command, into a scratch file */
    bool shows_progress;
    bool may_rest; /* it is one of many, and gives its memory back while others read */
    uint64_t bytes_read;
};

enum store_state {
    STORE_OPENED,
    STORE_UNSEALED, /* a report without a usable footer: see store_recover */
    STORE_UNREADABLE,
};

/* Reads through its own copy of the descriptor. The error does not name the file. */
enum store_state store_open(int fd, struct store **store, struct error *error);
/* Makes times count from the report's origin. Call it once, before reading any row. */
void store_apply_origin(struct store *store);
/* Makes that time the new 0. No cursor may be open. */
void store_move_origin(struct store *store, int64_t shift);
void store_close(struct store *store);

struct series_range {
    const struct series *first, *end;
};

struct series_range store_all_series(const struct store *store);
struct series_range store_track_series(const struct store *store, uint64_t track, enum shape shape);

#define series_each(item, range) \
    for (const struct series *item = (range).first; item != (range).end; item++)

/* These give text that lives in the cache: use it or copy it before a cursor moves on.
 * Id 0 gives NULL, an empty label, or false. */
const char *store_string(struct store *store, uint32_t id);
struct label store_label(struct store *store, uint32_t id);
bool store_frame(struct store *store, uint32_t id, struct frame *frame);
/* The next intact frame after `*id`, which starts at 0. */
bool store_next_frame(struct store *store, uint32_t *id, struct frame *frame);
void store_verify_names(struct store *store);

/* For cursors. The block is held until cache_release, and is empty if it was damaged. */
struct cached *store_hold_node(struct store *store, const struct series *series,
                               const struct tree_entry *entry);
struct cached *store_hold_rows(struct store *store, const struct tree_entry *leaf, bool wants_args);
/* Counts each leaf once, however often it is missed. */
void store_report_lost_rows(struct store *store, const struct series *series,
                            const struct tree_entry *entry, int64_t count);
