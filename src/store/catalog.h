/* All of a report but its rows and names: small enough to hold in memory, and kept in the footer.
 * Changes are also written at each checkpoint, for recovery. */
#pragma once

#include "base/interner.h"
#include "store/tree.h"

#define NO_VALUE (-1) /* in a number that may be absent */

enum track_flag {
    TRACK_ROLLS_UP = 1, /* its events, and those rolled up into it, also show on its parent */
    TRACK_FOLDED = 2, /* not shown: its children take its place */
    TRACK_MIRRORS_PARENT = 4, /* shows all that is rolled up into its parent */
    TRACK_DERIVED = 8, /* its spans are computed from other events, and are not events */
    TRACK_UNORDERED = 16, /* a stream whose work does not wait for the work before it */
};

struct track {
    uint32_t id, parent; /* ids count from 1; a parent's is lower than its children's */
    const char *kind, *name;
    const char *host, *unit; /* may be NULL */
    int64_t rank, process_id, pid, tid, device, context, stream;
    uint32_t flags, color;
};

/* The rows of one shape on one track, and for spans at one depth, in order of start. */
struct series {
    uint32_t serial, track, shape, lane;
    uint64_t kinds; /* a KIND_BIT for each kind among the rows */
    struct tree_entry root;
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_LOSS };

/* Whether a capture shows a timed diagnostic that arose outside it. */
enum bearing {
    BEARS_ON_ALL_LATER,
    BEARS_ON_ITS_MOMENT,
    BEARS_ON_JUST_BEFORE, /* its time is when it was noticed */
};

struct diagnostic {
    enum severity severity;
    const char *source, *name, *message;
    int64_t count;
    uint32_t track; /* 0 if none */
    bool timed;
    int64_t ts, dur; /* the first occurrence, and the sum of all */
    enum bearing bearing; /* is not stored */
};

struct meta_entry {
    const char *key, *value;
};

/* At report time `ts`, the domain's clock showed `reading`. */
struct clock_snapshot {
    const char *domain;
    int64_t reading, ts;
};

enum dictionary_kind { DICTIONARY_STRINGS, DICTIONARY_LABELS, DICTIONARY_FRAMES, DICTIONARY_COUNT };

#define DICTIONARY_PAGE_BYTES (64 * KIB) /* a page closes once it has this many */

struct dictionary_page {
    uint32_t first_id, count;
    uint64_t offset;
};

struct catalog {
    VEC(struct track) tracks; /* by id; the first is unused */
    VEC(struct diagnostic) diagnostics;
    VEC(struct meta_entry) meta;
    VEC(struct clock_snapshot) clocks;
    VEC(struct series) series;
    VEC(struct dictionary_page) pages[DICTIONARY_COUNT];
    int64_t end; /* of the recording */
    /* The stored time that is the report's time 0. An importer learns it only at the end. */
    int64_t stored_origin;

    struct interner strings; /* owns all the text above */
    struct interner diagnostic_keys, meta_keys;
    VEC(uint32_t) changed_tracks;
    bool notes_changed; /* diagnostics or meta */
    size_t clocks_written;
};

const char *severity_name(enum severity severity);

/* A track with every optional field absent. */
struct track track_blank(const char *kind, const char *name);

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* NULL if there is none. The pointer lasts until a track is added. */
const struct track *catalog_track(const struct catalog *catalog, uint64_t id);
/* Adds or replaces the track with that id. Gaps are filled with placeholders. */
void catalog_put_track(struct catalog *catalog, const struct track *track);
/* Makes sure that a track exists, whose description may have been lost. */
void catalog_require_track(struct catalog *catalog, uint32_t id);

/* Adds to the row with the same source, name, message and track, if there is one. Gives its index.
 */
size_t catalog_diagnose(struct catalog *catalog, const struct diagnostic *diagnostic);
void catalog_set_meta(struct catalog *catalog, const char *key, const char *value);
const char *catalog_meta(const struct catalog *catalog, const char *key);
void catalog_add_clock(struct catalog *catalog, const char *domain, int64_t reading, int64_t ts);
void catalog_set_end(struct catalog *catalog, int64_t end);
