/* A spool is a report that is never sealed. It forgets old rows, and reports are cut out of it.
 * Its file can be recovered like any other. */
#pragma once

#include "store/writer.h"

/* It may hold rows already. */
void spool_begin(struct store_writer *writer);
/* Lets go of the series' rows that ended before that time, but for a counter's last value if
 * it `is_live`. */
void spool_forget(struct store_writer *writer, struct series_writer *series, int64_t before,
                  bool is_live);
void spool_note(struct store_writer *writer, struct occurrence occurrence);
void spool_forget_notes(struct store_writer *writer, int64_t before);
/* Whether much of the file holds only what is forgotten. */
bool spool_is_sparse(const struct store_writer *writer, int64_t forgotten_until);
/* Goes on in an empty file, whose descriptor it takes over. Open spans must then be announced anew.
 * Series that hold nothing are freed. Gives an errno if it had to stay where it was, or 0. */
int spool_move(struct store_writer *writer, int fd, int64_t forgotten_until);

/* For a fork, which shares the file: from now on all stays in memory. */
void spool_freeze(struct store_writer *writer);
/* Gives a new writer its names and stacks, under the same ids. The frozen one is left without. */
void spool_hand_over_names(struct store_writer *frozen, struct store_writer *to);

/* Shows the writer's watcher the spans that have come since the last time. */
void spool_review(struct store_writer *writer);

/* Walks a series' rows in the order that they came, leaving out blocks that cannot matter. */
struct spool_scan {
    struct store_writer *writer;
    const struct series_writer *series;
    int64_t min_end, max_ts;
    size_t next_block;
    struct block block;
    struct batch batch;
};

/* NULL at the end. A block that cannot be read is a failure of the writer. */
const struct batch *spool_scan_next(struct spool_scan *scan);
void spool_scan_free(struct spool_scan *scan);
