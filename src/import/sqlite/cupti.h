/* CUPTI's activity records, which Nsight Systems and nvprof store in much the same tables. */
#pragma once

#include "import/sqlite/string_table.h"

#define CUPTI_TABLE(kind) "CUPTI_ACTIVITY_KIND_" kind

#define OPAQUE 0xff000000 /* added to a colour, so that black is not taken for none */

extern const struct repair repair_unfinished_range;

/* Where the two differ. Columns are named as in scan.h. */
struct cupti_dialect {
    const char *process_column, *kernel_name_column, *memset_memory_column, *event_column;
    int64_t pageable_kind; /* the number of the first kind of memory */
    bool has_mangled_names;
    bool has_unix_times; /* and 0 for a time that was not measured */
};

struct cupti {
    struct importer *importer;
    struct database *database;
    const struct cupti_dialect *dialect;
    struct string_table strings;
    uint32_t first_caller; /* the process of the records that name none */
    struct map context_devices; /* a device's number + 1, for the records that name none */
};

/* Nsight Systems packs a process and a thread into one number. */
static inline int64_t global_pid(int64_t global_id)
{
    return global_id >> 24 & 0xffffff;
}

static inline int64_t global_tid(int64_t global_id)
{
    return global_id & 0xffffff;
}

/* As scan_span. */
bool cupti_read_span(struct cupti *cupti, const struct scan *scan, int start_column,
                     struct event *event);

/* `event` has its times, label and stack. The correlation may be NO_VALUE. */
void cupti_add_call(struct cupti *cupti, uint32_t process, uint32_t thread, struct event event,
                    int64_t correlation, int64_t result);

/* In this order, after the calls. */
void cupti_read_kernels(struct cupti *cupti, const char *table);
void cupti_read_copies(struct cupti *cupti, const char *table);
void cupti_read_memsets(struct cupti *cupti);
void cupti_read_graphs(struct cupti *cupti);
void cupti_read_waits(struct cupti *cupti);

/* Names the devices, contexts or streams that match. NO_VALUE as `pid` or `device` matches all;
 * as `context` or `stream`, it means that the level above is named. */
struct cupti_object {
    int64_t pid, device, context, stream;
};

void cupti_name_object(struct cupti *cupti, struct cupti_object object, const char *name);

void cupti_free(struct cupti *cupti);

/* For the files that read device records, all of which begin with these columns. */
enum { AT_PROCESS, AT_DEVICE, AT_CONTEXT, AT_STREAM, AT_CORRELATION, AT_COUNT };

struct stream_address cupti_address(struct cupti *cupti, const struct scan *scan);
