/* Opening a report for reading, and finding one's way in its rows. */
#pragma once

#include "store/cursor.h"

/* A truncated or damaged report is recovered into a scratch file, and its diagnostics say so. */
struct store *report_open(const char *path, struct error *error);
struct store *report_open_fd(int fd, struct error *error);

/* The track itself or its nearest ancestor of that kind, or 0. */
uint32_t track_ancestor(const struct catalog *catalog, uint32_t track, const char *kind);

/* False for projections and the like, which repeat events stored elsewhere. */
static inline bool series_holds_events(const struct store *store, const struct series *series)
{
    return series->shape != SHAPE_ROLLUP &&
           !(store->catalog.tracks.items[series->track].flags & TRACK_DERIVED);
}

struct named_arg {
    const char *key;
    enum arg_type type;
    int64_t value;
    const char *text;
    char color_text[12];
};

/* An event's arguments are those stored with it, then its label's domain and colour.
 * False past the last. The text lives in the store's cache. */
bool event_arg(struct store *store, const struct row *row, const struct arg *args, size_t index,
               struct named_arg *out);

/* Adds the frame's function. One that is not known goes by its module, as in [libc.so.6]. */
void frame_add_name(struct buffer *out, struct store *store, const struct frame *frame);

/* How a source is written in a title: "OpenCL" for "opencl". */
const char *source_title(const char *source);
