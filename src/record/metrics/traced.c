#include "record/metrics/traced.h"

#include <math.h>

#include "base/clock.h"
#include "model/report.h"

#define WORK \
    (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_MEMCPY) | KIND_BIT(KIND_MEMSET) | \
     KIND_BIT(KIND_GRAPH) | KIND_BIT(KIND_DRAW) | KIND_BIT(KIND_VIDEO))

enum { MOST_BINS = 1 << 21, FIRST_TRACED = METRIC_BUSY, TRACED_COUNT = METRIC_COUNT - METRIC_BUSY };

/* The mean of a quantity in each period. It is kept as the change from bin to bin, so that a long
 * interval costs no more than a short one. */
struct bins {
    int64_t period, end;
    double *changes; /* NULL until there is one */
    double largest; /* of the levels that were added */
};

static bool plan(struct gpu *gpu, struct error *error)
{
    (void)error;
    vec_each (metric, &gpu->metrics)
        if (metric->id >= METRIC_BUSY && metric->id != METRIC_NATIVE)
            metric->provider = &traced_provider;
    return true;
}

const struct provider traced_provider = {.name = "the trace", .plan = plan};

static void step_at(struct bins *bins, int64_t ts, double step)
{
    ts = MIN(MAX(ts, 0), bins->end);
    double later = (double)(ts % bins->period) / (double)bins->period;
    bins->changes[ts / bins->period] += step * (1 - later);
    bins->changes[ts / bins->period + 1] += step * later;
}

static void add_level(struct bins *bins, int64_t from, int64_t to, double level)
{
    if (to <= from)
        return;
    if (!bins->changes)
        bins->changes = xcalloc((size_t)(bins->end / bins->period) + 2, sizeof *bins->changes);
    bins->largest = fmax(bins->largest, level);
    step_at(bins, from, level);
    step_at(bins, to, -level);
}

static void store_bins(struct model *model, uint32_t track, const struct bins *bins)
{
    /* Sums of changes drift, so values are rounded, well below anything that could be seen. */
    double grain = exp2(ceil(log2(bins->largest)) - 32), mean = 0, last = NAN;
    for (int64_t bin = 0; bin * bins->period < bins->end; bin++) {
        mean += bins->changes[bin];
        double value = fmax(round(mean / grain), 0) * grain;
        /* Where nothing happens, the first 0 stands for all. */
        if (value || last != 0)
            model_counter(model, track, bin * bins->period, value);
        last = value;
    }
}

void traced_merge(struct merge *merge, struct store *store, const struct track_ids *devices,
                  enum shape shape, uint64_t kinds)
{
    merge_init(merge);
    series_each (series, store_all_series(store)) {
        if (series->shape != shape || !(series->kinds & kinds) ||
            !series_holds_events(store, series))
            continue;
        uint32_t own = track_ancestor(&store->catalog, series->track, "device");
        vec_each (device, devices)
            if (*device == own)
                merge_add(merge, store, series, FILTER_ALL);
    }
}

static void add_copy(struct bins *all, struct store *store, const struct merge_source *copy)
{
    const struct arg *args = cursor_args(&copy->cursor, copy->row);
    enum metric_id id = METRIC_COPY_ON_DEVICE;
    double bytes = 0;
    struct named_arg arg;
    /* A map moves data only if the driver sees a need. */
    if (strncmp(catalog_track(&store->catalog, event_track(copy->row->id))->name, "Maps", 4) == 0)
        return;
    for (size_t i = 0; event_arg(store, copy->row, args, i, &arg); i++) {
        if (strcmp(arg.key, "bytes") == 0 && arg.type == ARG_INT)
            bytes = (double)arg.value;
        if (strcmp(arg.key, "direction") != 0 || arg.type != ARG_TEXT)
            continue;
        if (strcmp(arg.text, "Host-to-Host") == 0)
            return;
        if (strstr(arg.text, "Host"))
            id = strstr(arg.text, "Host") == arg.text ? METRIC_COPY_TO_DEVICE : METRIC_COPY_TO_HOST;
    }
    int64_t dur = MAX(copy->row->dur, 1);
    if (bytes > 0)
        add_level(&all[id - FIRST_TRACED], copy->row->ts, wrapping_add(copy->row->ts, dur),
                  bytes * NS_PER_S / (double)dur);
}

static void add_work(struct bins *all, struct store *store, const struct track_ids *devices)
{
    struct merge merge;
    int64_t busy_until = 0;
    traced_merge(&merge, store, devices, SHAPE_SPAN, WORK);
    for (const struct merge_source *next; (next = merge_next(&merge));) {
        const struct row *work = next->row;
        if (!(KIND_BIT(work->kind) & WORK))
            continue;
        add_level(&all[METRIC_BUSY - FIRST_TRACED], MAX(work->ts, busy_until), row_end(work), 100);
        add_level(&all[METRIC_QUEUE_DEPTH - FIRST_TRACED], work->ts, row_end(work), 1);
        busy_until = MAX(busy_until, row_end(work));
        if (work->kind == KIND_MEMCPY)
            add_copy(all, store, next);
    }
    merge_free(&merge);

    traced_merge(&merge, store, devices, SHAPE_LINK_IN, KIND_BIT(LINK_LAUNCH));
    for (const struct merge_source *next; (next = merge_next(&merge));)
        if (next->row->kind == LINK_LAUNCH)
            add_level(&all[METRIC_QUEUE_DEPTH - FIRST_TRACED], next->row->peer_ts, next->row->ts,
                      1);
    merge_free(&merge);
}

void traced_metrics_add(struct model *model, struct store *store, struct metered_gpu *gpu,
                        int64_t period)
{
    struct bins all[TRACED_COUNT];
    int64_t end = MAX(store->catalog.end, 1);
    period *= end / period / MOST_BINS + 1;
    for (size_t i = 0; i < TRACED_COUNT; i++)
        all[i] = (struct bins){period, end};
    add_work(all, store, &gpu->devices);
    for (size_t i = 0; i < TRACED_COUNT; i++) {
        const struct metric_kind *kind = &metric_kinds[FIRST_TRACED + i];
        if (all[i].changes && gpu->traces[FIRST_TRACED + i])
            store_bins(model,
                       metered_gpu_add_counter(model, gpu, kind->category, kind->title, kind->unit),
                       &all[i]);
        free(all[i].changes);
    }
}
