/* The reports on NCCL, OpenMP and network devices. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analysis/path/intervals.h"
#include "analysis/reports.h"
#include "analysis/span_args.h"
#include "analysis/tally.h"
#include "base/clock.h"
#include "model/communication.h"
#include "model/network.h"

static bool is_of_source(const struct store *store, const struct series *series, uint64_t kinds,
                         const char *source)
{
    return series_has_spans(store, series, kinds) &&
           strcmp(store_label((struct store *)store, (uint32_t)series->root.summary.longest_label)
                      .source,
                  source) == 0;
}

bool series_is_of_mpi(const struct store *store, const struct series *series)
{
    return is_of_source(store, series, COMMUNICATION_KINDS | KIND_BIT(KIND_LIBRARY), "mpi");
}

bool series_is_of_nccl(const struct store *store, const struct series *series)
{
    return is_of_source(store, series, COMMUNICATION_KINDS, "nccl");
}

bool series_is_of_openmp(const struct store *store, const struct series *series)
{
    return is_of_source(store, series, KIND_BIT(KIND_LIBRARY), "openmp");
}

bool series_is_of_nic(const struct store *store, const struct series *series)
{
    const struct track *port =
        catalog_track(&store->catalog, store->catalog.tracks.items[series->track].parent);
    return series->shape == SHAPE_COUNTER && port && strcmp(port->kind, NIC_ROW) == 0;
}

enum { TIME, COUNT, SHORTEST, LONGEST, BYTES, BUS_SHARE };

typedef struct tally_row *row_finder(struct tally *tally, const struct cursor *cursor,
                                     const struct row *span, void *context);

static double tally_spans(struct tally *tally, const struct analysis_input *input,
                          bool (*wants)(const struct store *, const struct series *),
                          row_finder *find, void *context)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i])) {
            if (!wants(input->stores[i], series))
                continue;
            struct cursor cursor;
            cursor_open(&cursor, input->stores[i], series, input->window);
            for (const struct row *span; (span = cursor_next(&cursor));) {
                double *sums = find(tally, &cursor, span, context)->sums, time = (double)span->dur;
                sums[SHORTEST] = sums[COUNT]++ ? fmin(sums[SHORTEST], time) : time;
                sums[LONGEST] = fmax(sums[LONGEST], time);
                sums[TIME] += time;
            }
            cursor_close(&cursor);
        }
    return tally_sort(tally);
}

#define TIME_COLUMNS \
    {"Time (%)", COLUMN_PERCENT, 0, "share of the table's total, not of the run"}, \
        {"Total Time (ns)", COLUMN_NS, 0, "sum of the durations"}, \
        {"Instances", COLUMN_COUNT, 0, "how many there were"}, \
        {"Avg (ns)", COLUMN_NS, 0, "mean duration"}, {"Min (ns)", COLUMN_NS, 5, "least duration"}, \
    { \
        "Max (ns)", COLUMN_NS, 4, "greatest duration" \
    }
#define TIME_CELLS(sums, total) \
    cell_share((sums)[TIME], total), cell_rounded((sums)[TIME]), cell_rounded((sums)[COUNT]), \
        cell_real((sums)[TIME] / (sums)[COUNT]), cell_rounded((sums)[SHORTEST]), \
        cell_rounded((sums)[LONGEST])

enum { NCCL_BYTES, NCCL_RANKS, NCCL_ALGORITHM, NCCL_PROTOCOL, NCCL_FIELDS };

/* Sizes and bandwidths are as NCCL's own tests give them. */
static struct tally_row *find_operation(struct tally *tally, const struct cursor *cursor,
                                        const struct row *span, void *args)
{
    struct cell cells[NCCL_FIELDS];
    char shape[64];
    span_args_read(args, cursor, span, cells);
    const char *name = store_label(cursor->store, span->label).name;
    double ranks = cells[NCCL_RANKS].type == CELL_INT ? (double)cells[NCCL_RANKS].integer : 0;
    double bytes = cells[NCCL_BYTES].type == CELL_INT ? (double)cells[NCCL_BYTES].integer : 0;
    bytes *= strstr(name, "AllGather") ? fmax(ranks, 1) : 1;
    snprintf(shape, sizeof shape, "%.0f %.0f", bytes, ranks);
    struct tally_row *row = tally_find(
        tally, (const char *[TALLY_TEXTS]){
                   name, shape,
                   cells[NCCL_ALGORITHM].type == CELL_TEXT ? cells[NCCL_ALGORITHM].text : NULL,
                   cells[NCCL_PROTOCOL].type == CELL_TEXT ? cells[NCCL_PROTOCOL].text : NULL});
    double passes = strstr(name, "AllReduce")                              ? 2
                    : strstr(name, "All") || strstr(name, "ReduceScatter") ? 1
                                                                           : 0;
    row->sums[BYTES] = bytes;
    row->sums[BUS_SHARE] = !passes ? 1 : ranks > 0 ? passes * (ranks - 1) / ranks : NAN;
    row->mark = (uint64_t)fmin(fmax(ranks, 0), INT32_MAX);
    return row;
}

static struct cell cell_rate(double bytes, double ns)
{
    return isfinite(bytes / ns) ? cell_real(bytes / ns * NS_PER_S) : cell_text(NULL);
}

void report_nccl_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const char *const keys[NCCL_FIELDS] = {"bytes", KEY_RANKS, "algorithm", "protocol"};
    static const struct column columns[] = {
        TIME_COLUMNS,
        {"Bytes", COLUMN_COUNT, 0, "of each; of an AllGather, over all members"},
        {"Ranks", COLUMN_COUNT, 3, "in its communicator"},
        {"Alg BW (MB/s)", COLUMN_BYTES_PER_S, 2, "the size over the mean duration"},
        {"Bus BW (MB/s)", COLUMN_BYTES_PER_S, 0, "that, times what each link has to carry of it"},
        {"Best Bus BW (MB/s)", COLUMN_BYTES_PER_S, 1, "likewise, over the least duration"},
        {"Algorithm", COLUMN_TEXT, 1, "that NCCL chose"},
        {"Protocol", COLUMN_TEXT, 2, "likewise"},
        {"Name", COLUMN_TEXT, 0, "the function"},
    };
    struct tally tally = {0};
    double total = tally_spans(&tally, input, series_is_of_nccl, find_operation,
                               &(struct span_args){keys, NCCL_FIELDS});
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &tally.rows) {
        const double *sums = row->sums, mean = sums[TIME] / sums[COUNT],
                     on_bus = sums[BYTES] * sums[BUS_SHARE];
        if (!sink->row(sink,
                       (struct cell[]){TIME_CELLS(sums, total), cell_rounded(sums[BYTES]),
                                       cell_if_known(row->mark ? (int64_t)row->mark : NO_VALUE),
                                       cell_rate(sums[BYTES], mean), cell_rate(on_bus, mean),
                                       cell_rate(on_bus, sums[SHORTEST]),
                                       cell_unless_empty(row->texts[2]),
                                       cell_unless_empty(row->texts[3]), cell_text(row->texts[0])}))
            break;
    }
    sink->end(sink);
    tally_free(&tally);
}

static struct tally_row *find_construct(struct tally *tally, const struct cursor *cursor,
                                        const struct row *span, void *context)
{
    struct buffer *place = context;
    struct frame frame;
    place->count = 0;
    if (store_frame(cursor->store, span->stack, &frame)) {
        frame_add_name(place, cursor->store, &frame);
        const char *file = store_string(cursor->store, frame.file);
        if (file && frame.line)
            buffer_format(place, " (%s:%u)", strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
                          frame.line);
        else
            buffer_format(place, " (0x%" PRIx64 ")", frame.address);
    }
    return tally_find(tally, (const char *[TALLY_TEXTS]){
                                 store_label(cursor->store, span->label).name, buffer_text(place)});
}

void report_openmp_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        TIME_COLUMNS,
        {"Construct", COLUMN_TEXT, 0, "an implicit task is one thread's part of a parallel region"},
        {"Place", COLUMN_TEXT, 0, "in the code"},
    };
    struct tally tally = {0};
    struct buffer place = {0};
    double total = tally_spans(&tally, input, series_is_of_openmp, find_construct, &place);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &tally.rows)
        if (!sink->row(sink, (struct cell[]){TIME_CELLS(row->sums, total), cell_text(row->texts[0]),
                                             cell_unless_empty(row->texts[1])}))
            break;
    sink->end(sink);
    vec_free(&place);
    tally_free(&tally);
}

enum { RECEIVED, SENT, RECEIVE_PEAK, SEND_PEAK, READINGS };

/* A rate holds until the next. */
static void add_rate(struct store *store, const struct series *series, struct filter window,
                     double *area, double *peak)
{
    struct interval within = {MAX(window.min_end, 0), MIN(window.max_ts, store->catalog.end)};
    struct row last = {0};
    struct cursor cursor;
    cursor_open(&cursor, store, series, FILTER_ALL);
    for (const struct row *row = &last; row; last = row ? *row : last) {
        row = cursor_next(&cursor);
        int64_t length = interval_length(
            interval_within((struct interval){last.ts, row ? row->ts : within.to}, within));
        *area += last.number * (double)length / NS_PER_S;
        *peak = length ? fmax(*peak, last.number) : *peak;
    }
    cursor_close(&cursor);
}

/* Ranks on one host see the same devices, so only the first's row of each counts. */
static void add_port_series(struct tally *tally, const struct analysis_input *input, size_t index,
                            const struct series *series)
{
    struct store *store = input->stores[index];
    const struct track *rate = catalog_track(&store->catalog, series->track),
                       *port = catalog_track(&store->catalog, rate->parent);
    bool is_sent = strcmp(rate->name, NIC_SENT) == 0;
    if (!is_sent && strcmp(rate->name, NIC_RECEIVED) != 0)
        return;
    const char *space = strchr(port->name, ' '),
               *readings = catalog_meta(&store->catalog, META_NIC_FREQUENCY);
    struct tally_row *row =
        tally_find(tally, (const char *[TALLY_TEXTS]){space ? space + 1 : port->name, port->host});
    uint64_t identity = (uint64_t)index << 32 | port->id;
    if (row->mark && row->mark != identity)
        return;
    row->mark = identity;
    row->sums[READINGS] = readings ? strtod(readings, NULL) : 0;
    add_rate(store, series, input->window, &row->sums[RECEIVED + is_sent],
             &row->sums[RECEIVE_PEAK + is_sent]);
}

void report_nic_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Received (MB)", COLUMN_BYTES, 0, "by any program, with the packets' headers"},
        {"Sent (MB)", COLUMN_BYTES, 0, "likewise"},
        {"Peak Receive (MB/s)", COLUMN_BYTES_PER_S, 1, "between two readings"},
        {"Peak Send (MB/s)", COLUMN_BYTES_PER_S, 1, "likewise"},
        {"Frequency (Hz)", COLUMN_COUNT, 2, "the readings a second that were achieved"},
        {"Host", COLUMN_TEXT, 3, "that has the device"},
        {"Device", COLUMN_TEXT, 0, "an interface, or an RDMA device and its port"},
    };
    struct tally tally = {0};
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_is_of_nic(input->stores[i], series))
                add_port_series(&tally, input, i, series);
    tally_sort(&tally);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &tally.rows)
        if (!sink->row(
                sink,
                (struct cell[]){cell_rounded(row->sums[RECEIVED]), cell_rounded(row->sums[SENT]),
                                cell_real(row->sums[RECEIVE_PEAK]), cell_real(row->sums[SEND_PEAK]),
                                row->sums[READINGS] > 0 ? cell_real(row->sums[READINGS])
                                                        : cell_text(NULL),
                                cell_unless_empty(row->texts[1]), cell_text(row->texts[0])}))
            break;
    sink->end(sink);
    tally_free(&tally);
}
