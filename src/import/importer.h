/* What every importer works with. An importer reads its format and calls the model; finding rows,
 * counting repairs, linking device work and choosing the origin are done here for all. */
#pragma once

#include "import/device_links.h"
#include "import/reader.h"
#include "model/device.h"

/* Times beyond this, either way, are no times: sums of them must not overflow. */
#define IMPORT_TIME_LIMIT (INT64_C(1) << 62)

/* Something that was wrong with the input. Define each as a static constant. */
struct repair {
    enum severity severity;
    const char *name, *message;
};

extern const struct repair repair_cut_short, repair_unusable_event, repair_number_as_string,
    repair_missing_table, repair_missing_column;

struct importer {
    struct model *model;
    struct reader reader;
    const char *path; /* of a file with just the content, for formats that are not streamed */
    struct error *error;

    /* Where times count from, in ns of Unix time if that is known. If they are far from 0, the
     * origin is moved to the earliest event, unless `keeps_origin` is set. */
    int64_t origin;
    bool keeps_origin;
    struct device_links links;
    int scratch_failure; /* the errno of a sorter that lost rows */

    struct map repairs; /* counts, by the repair's address */
    struct interner keys;
    VEC(void *) keyed; /* by key: a track, device, context or stream */
    struct buffer key;
};

struct import_format {
    const char *name; /* as `meta` has it */
    /* Sees the first 256 KiB of the content. */
    bool (*recognizes)(struct view head);
    /* False with importer->error, which need not name the file. */
    bool (*import)(struct importer *importer);
    bool is_binary; /* sees the content before any conversion of text */
    bool needs_path;
};

void import_count(struct importer *importer, const struct repair *repair, int64_t count);
/* The same, with the table, column or the like named after the message. */
void import_count_named(struct importer *importer, const struct repair *repair, const char *what);

/* These find a row or add it. A name counts only when the row is added; it may be NULL. */
uint32_t import_process(struct importer *importer, int64_t pid, const char *name);
uint32_t import_thread(struct importer *importer, uint32_t process, int64_t tid, const char *name);
uint32_t import_row(struct importer *importer, uint32_t parent, const char *kind, const char *name);
uint32_t import_counter(struct importer *importer, uint32_t parent, const char *name,
                        const char *unit);

struct stream_address {
    uint32_t process; /* its track, or 0 if that is not known */
    const char *source; /* "cuda", "hip" and so on */
    int64_t device, context, stream;
};

struct stream *import_stream(struct importer *importer, const struct stream_address *address);

/* False, and counted, if the times are unusable. A negative duration is made 0, and counted. */
bool import_check_times(struct importer *importer, struct event *event);

/* Frees it, and fails the import if it lost rows. */
void import_free_sorter(struct importer *importer, struct sorter *sorter);

/* Seals what has been added, for reading. Only links may be added to those tracks afterwards.
 * NULL if writing failed. The caller closes it. */
struct store *import_seal(struct importer *importer);

/* For import.c. */
void importer_finish(struct importer *importer);
void importer_free(struct importer *importer);
