/* The reports that list API calls and device work, in order of start. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/reports.h"
#include "analysis/span_args.h"
#include "analysis/span_groups.h"
#include "base/clock.h"

#define START_COLUMN \
    { \
        "Start (ns)", COLUMN_TIMESTAMP, 0, "when it began" \
    }
#define DURATION_COLUMN \
    { \
        "Duration (ns)", COLUMN_NS, 0, "how long it took" \
    }

static const struct track *track_of(const struct merge_source *span)
{
    return &span->cursor.store->catalog.tracks.items[span->cursor.series->track];
}

/* NULL for a span that the table leaves out. */
static const struct span_name *name_of(struct span_names *names, const struct merge_source *span,
                                       uint64_t kinds)
{
    return KIND_BIT(span->row->kind) & kinds ? span_name_of(names, span->cursor.store, span->row)
                                             : NULL;
}

static void describe_thread(struct cell *cells, const struct merge_source *call)
{
    const struct catalog *catalog = &call->cursor.store->catalog;
    const struct track *track = track_of(call);
    const struct track *thread =
        catalog_track(catalog, track_ancestor(catalog, track->id, "thread"));
    char text[64];
    snprintf(text, sizeof text, "priority.%" PRId64 ".%" PRId64, track->pid, track->tid);
    const char *priority = catalog_meta(catalog, text);
    snprintf(text, sizeof text, "Thread %" PRId64, track->tid);
    cells[0] = cell_if_known(track->pid);
    cells[1] = cell_if_known(track->tid);
    cells[2] = priority ? cell_int(strtoll(priority, NULL, 10)) : cell_text(NULL);
    cells[3] = cell_text(thread && strcmp(thread->name, text) != 0 ? thread->name : NULL);
}

void report_api_trace(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        START_COLUMN,
        DURATION_COLUMN,
        {"Name", COLUMN_TEXT, 0, "the function"},
        {"Result", COLUMN_PLAIN, 3, "what it returned; 0 is success"},
        {"CorrID", COLUMN_PLAIN, 2, "the number that it shares with the work that it launched"},
        {"Pid", COLUMN_PLAIN, 4, "the calling process"},
        {"Tid", COLUMN_PLAIN, 1, "the calling thread"},
        {"T-Pri", COLUMN_PLAIN, 6, "the thread's scheduling priority, if known"},
        {"Thread Name", COLUMN_TEXT, 5, "the thread's name, if it has one"},
    };
    static const char *const keys[] = {"result", "correlation"};
    struct span_args args = {keys, COUNT_OF(keys)};
    struct span_names *names = span_names_create(input);
    struct merge calls;
    input_merge_spans(input, KIND_BIT(KIND_API), &calls);
    const struct track *described = NULL;
    struct cell cells[COUNT_OF(columns)];

    sink->begin(sink, columns, COUNT_OF(columns));
    for (const struct merge_source *call; (call = merge_next(&calls));) {
        const struct span_name *name = name_of(names, call, KIND_BIT(KIND_API));
        if (!name)
            continue;
        cells[0] = cell_int(call->row->ts);
        cells[1] = cell_int(call->row->dur);
        cells[2] = cell_text(name->shown);
        span_args_read(&args, &call->cursor, call->row, cells + 3);
        cells[3] = cells[3].type == CELL_NULL ? cell_int(0) : cells[3];
        if (described != track_of(call))
            describe_thread(cells + 5, call);
        described = track_of(call);
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    merge_free(&calls);
    span_names_free(names);
}

enum work_cell {
    WORK_START,
    WORK_DURATION,
    WORK_BYTES = 12,
    WORK_THROUGHPUT,
    WORK_FROM,
    WORK_TO,
    WORK_DEVICE,
    WORK_CONTEXT,
    WORK_GREEN_CONTEXT,
    WORK_STREAM,
    WORK_NAME,
    WORK_COLUMNS,
    WORK_VENDORS_FROM = WORK_COLUMNS, /* given where the model's kind of memory is not exact */
    WORK_VENDORS_TO,
    WORK_CELLS,
};

/* The arguments that cells come from. */
static const char *const work_keys[WORK_CELLS] = {
    [WORK_DURATION + 1] = "correlation",
    "grid_x",
    "grid_y",
    "grid_z",
    "block_x",
    "block_y",
    "block_z",
    "registers",
    "static_shared_memory",
    "dynamic_shared_memory",
    [WORK_BYTES] = "bytes",
    [WORK_FROM] = "src_memory",
    [WORK_TO] = "dst_memory",
    [WORK_GREEN_CONTEXT] = "green_context",
    [WORK_VENDORS_FROM] = "src_kind",
    [WORK_VENDORS_TO] = "dst_kind",
};

static const struct column work_columns[WORK_COLUMNS] = {
    START_COLUMN,
    DURATION_COLUMN,
    {"CorrId", COLUMN_PLAIN, 6, "the number that it shares with its launch call"},
    {"GrdX", COLUMN_COUNT, 3, "a kernel's blocks along x"},
    {"GrdY", COLUMN_COUNT, 3, "along y"},
    {"GrdZ", COLUMN_COUNT, 3, "along z"},
    {"BlkX", COLUMN_COUNT, 5, "threads in a block, along x"},
    {"BlkY", COLUMN_COUNT, 5, "along y"},
    {"BlkZ", COLUMN_COUNT, 5, "along z"},
    {"Reg/Trd", COLUMN_COUNT, 8, "registers for each thread"},
    {"StcSMem (MB)", COLUMN_BYTES, 10, "a block's shared memory that was fixed when compiling"},
    {"DymSMem (MB)", COLUMN_BYTES, 10, "that which was asked for at the launch"},
    {"Bytes (MB)", COLUMN_BYTES, 2, "the size of a copy or fill"},
    {"Throughput (MB/s)", COLUMN_BYTES_PER_S, 4, "its size over its duration"},
    {"SrcMemKd", COLUMN_TEXT, 9, "the kind of memory that was read, or that a fill set"},
    {"DstMemKd", COLUMN_TEXT, 9, "the kind that a copy wrote"},
    {"Device", COLUMN_TEXT, 7, "the device's model and number"},
    {"Ctx", COLUMN_PLAIN, 11, "the context"},
    {"GreenCtx", COLUMN_PLAIN, 12, "the green context, if any"},
    {"Strm", COLUMN_PLAIN, 1, "the stream or queue"},
    {"Name", COLUMN_TEXT, 0, "the kernel, or the kind of copy or fill"},
};

/* Nsight Systems multiplies the size by how many whole times the duration fits into a second. */
static struct cell throughput(const struct cell *bytes, int64_t dur, bool is_exact)
{
    if (bytes->type != CELL_INT || dur <= 0)
        return cell_text(NULL);
    int64_t whole_times = NS_PER_S / dur;
    double times = is_exact ? (double)NS_PER_S / (double)dur : (double)whole_times;
    return cell_real((double)bytes->integer * times);
}

static void name_memory(struct cell *cell, const struct cell *vendors, struct buffer *text)
{
    const struct cell *given = vendors->type == CELL_TEXT ? vendors : cell;
    if (given->type != CELL_TEXT)
        return;
    text->count = 0;
    for (const char *at = given->text; *at; at++)
        buffer_add_char(
            text, (char)(at == given->text || at[-1] == ' ' ? toupper((unsigned char)*at) : *at));
    *cell = cell_text(buffer_text(text));
}

static void describe_stream(struct cell *cells, const struct merge_source *work,
                            struct buffer *text)
{
    const struct catalog *catalog = &work->cursor.store->catalog;
    const struct track *track = track_of(work);
    const struct track *device =
        catalog_track(catalog, track_ancestor(catalog, track->id, "device"));
    text->count = 0;
    if (device)
        buffer_format(text, "%s (%" PRId64 ")", device->name, device->device);
    cells[WORK_DEVICE] = cell_text(device ? buffer_text(text) : NULL);
    cells[WORK_CONTEXT] = cell_if_known(track->context);
    cells[WORK_STREAM] = cell_if_known(track->stream);
}

void report_gpu_trace(const struct analysis_input *input, struct table_sink *sink)
{
    /* A kernel's short name depends on all the others, so they are met beforehand. */
    struct span_groups kernels;
    uint64_t met = input->short_names ? KIND_BIT(KIND_KERNEL) : 0;
    span_groups_compute(&kernels, input, &(struct span_grouping){met, .tally_limit = SIZE_MAX});
    struct span_args args = {work_keys, COUNT_OF(work_keys)};
    struct buffer texts[3] = {0};
    struct merge all;
    input_merge_spans(input, WORK_KINDS, &all);

    sink->begin(sink, work_columns, COUNT_OF(work_columns));
    for (const struct merge_source *work; (work = merge_next(&all));) {
        const struct span_name *name = name_of(kernels.names, work, WORK_KINDS);
        if (!name)
            continue;
        struct cell cells[WORK_CELLS];
        span_args_read(&args, &work->cursor, work->row, cells);
        cells[WORK_START] = cell_int(work->row->ts);
        cells[WORK_DURATION] = cell_int(work->row->dur);
        cells[WORK_THROUGHPUT] = throughput(&cells[WORK_BYTES], work->row->dur, input->exact_rates);
        name_memory(&cells[WORK_FROM], &cells[WORK_VENDORS_FROM], &texts[0]);
        name_memory(&cells[WORK_TO], &cells[WORK_VENDORS_TO], &texts[1]);
        describe_stream(cells, work, &texts[2]);
        cells[WORK_NAME] = cell_text(name->shown);
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        vec_free(&texts[i]);
    merge_free(&all);
    span_groups_free(&kernels);
}
