/* A GPU's metrics while each kernel ran. Only samples that lie wholly within a kernel count. */
#include <math.h>
#include <stdio.h>

#include "analysis/reports.h"
#include "analysis/span_names.h"
#include "model/gpu_metrics.h"

struct measure {
    char *metric, *unit;
    double area, low, high;
    int64_t time, samples, instances;
};

struct kernel {
    const struct span_name *name;
    int64_t time, instances;
    VEC(struct measure) measures;
};

/* One counter, walked in step with the kernels. A sample lasts until the next. */
struct meter {
    const struct track *track;
    struct cursor cursor;
    VEC(struct row) samples; /* from the first that the latest kernel can hold */
    size_t first;
};

struct kernels {
    struct span_names *names;
    VEC(struct kernel *) all;
};

bool series_has_gpu_metrics(const struct store *store, const struct series *series)
{
    return series->shape == SHAPE_COUNTER &&
           track_ancestor(&store->catalog, series->track, GPU_METRICS_ROW);
}

static struct measure *measure_of(struct kernel *kernel, const struct track *track)
{
    vec_each (measure, &kernel->measures)
        if (strcmp(measure->metric, track->name) == 0)
            return measure;
    *vec_push(&kernel->measures) = (struct measure){
        xstrdup(track->name), xstrdup(track->unit ? track->unit : ""), .low = NAN, .high = NAN};
    return &vec_last(&kernel->measures);
}

static void read_samples(struct meter *meter, int64_t from, int64_t to)
{
    while (meter->first < meter->samples.count && meter->samples.items[meter->first].ts < from)
        meter->first++;
    if (meter->first > meter->samples.count / 2) {
        meter->samples.count -= meter->first;
        memmove(meter->samples.items, meter->samples.items + meter->first,
                meter->samples.count * sizeof(struct row));
        meter->first = 0;
    }
    for (const struct row *next; (!meter->samples.count || vec_last(&meter->samples).ts < to) &&
                                 (next = cursor_next(&meter->cursor));)
        if (next->ts >= from)
            *vec_push(&meter->samples) = *next;
}

static void measure_span(struct meter *meter, struct kernel *kernel, const struct row *span)
{
    struct measure *measure = NULL;
    read_samples(meter, span->ts, row_end(span));
    for (size_t i = meter->first;
         i + 1 < meter->samples.count && meter->samples.items[i + 1].ts <= row_end(span); i++) {
        const struct row *sample = &meter->samples.items[i];
        int64_t time = wrapping_sub(sample[1].ts, sample->ts);
        if (!measure)
            (measure = measure_of(kernel, meter->track))->instances++;
        measure->area += sample->number * (double)time;
        measure->time = wrapping_add(measure->time, time);
        measure->low = fmin(measure->low, sample->number);
        measure->high = fmax(measure->high, sample->number);
        measure->samples++;
    }
}

static bool is_work_of(const struct store *store, const struct series *series, uint32_t gpu)
{
    char key[64];
    snprintf(key, sizeof key, METRICS_OF_DEVICE,
             track_ancestor(&store->catalog, series->track, "device"));
    const char *value = catalog_meta(&store->catalog, key);
    return value && strtoul(value, NULL, 10) == gpu;
}

static struct kernel *count_kernel(struct kernels *kernels, struct store *store,
                                   const struct row *span)
{
    struct span_name *name = span_name_of(kernels->names, store, span);
    if (!name)
        return NULL;
    if (!name->group)
        *vec_push(&kernels->all) = name->group =
            xmemdup(&(struct kernel){name}, sizeof(struct kernel));
    struct kernel *kernel = name->group;
    kernel->time = wrapping_add(kernel->time, span->dur);
    kernel->instances++;
    return kernel;
}

static void measure_gpu(struct kernels *kernels, struct store *store, uint32_t gpu,
                        struct filter window)
{
    VEC(struct meter) meters = {0};
    struct merge spans;
    merge_init(&spans);
    spans.skips_args = true;
    series_each (series, store_all_series(store)) {
        if (series_has_spans(store, series, KIND_BIT(KIND_KERNEL)) &&
            is_work_of(store, series, gpu))
            merge_add(&spans, store, series, window);
        if (series->shape != SHAPE_COUNTER ||
            track_ancestor(&store->catalog, series->track, GPU_METRICS_ROW) != gpu)
            continue;
        *vec_push(&meters) = (struct meter){catalog_track(&store->catalog, series->track)};
        cursor_open(&vec_last(&meters).cursor, store, series, FILTER_ALL);
    }
    for (const struct merge_source *next; (next = merge_next(&spans));) {
        struct kernel *kernel =
            next->row->kind == KIND_KERNEL ? count_kernel(kernels, store, next->row) : NULL;
        for (size_t i = 0; kernel && i < meters.count; i++)
            measure_span(&meters.items[i], kernel, next->row);
    }
    merge_free(&spans);
    vec_each (meter, &meters) {
        cursor_close(&meter->cursor);
        vec_free(&meter->samples);
    }
    vec_free(&meters);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct kernel *a = *(struct kernel *const *)left, *b = *(struct kernel *const *)right;
    return a->time != b->time ? COMPARE(b->time, a->time) : span_name_compare(a->name, b->name);
}

/* Samples are not exact to more digits than these. */
static struct cell cell_of_value(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return cell_real(strtod(text, NULL));
}

static bool write_kernel(const struct kernel *kernel, struct table_sink *sink)
{
    vec_each (measure, &kernel->measures) {
        struct cell cells[] = {
            cell_text(measure->metric),
            cell_of_value(measure->time ? measure->area / (double)measure->time : measure->low),
            cell_of_value(measure->low),
            cell_of_value(measure->high),
            cell_text(measure->unit),
            cell_int(measure->samples),
            cell_real(kernel->time ? 100.0 * (double)measure->time / (double)kernel->time : 0),
            cell_int(measure->instances),
            cell_int(kernel->instances),
            cell_text(kernel->name->shown),
        };
        if (!sink->row(sink, cells))
            return false;
    }
    return true;
}

void report_gpu_metrics_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Metric", COLUMN_TEXT, 0, "what was measured"},
        {"Avg", COLUMN_PLAIN, 0, "its mean over the samples' time"},
        {"Min", COLUMN_PLAIN, 3, "its lowest sample"},
        {"Max", COLUMN_PLAIN, 3, "its highest"},
        {"Unit", COLUMN_TEXT, 0, "of those three"},
        {"Samples", COLUMN_COUNT, 1, "that lay wholly within the kernel"},
        {"Covered (%)", COLUMN_PERCENT, 1, "their time, of the kernel's"},
        {"Measured", COLUMN_COUNT, 2, "the instances that were long enough to hold one"},
        {"Instances", COLUMN_COUNT, 2, "all of them"},
        {"Name", COLUMN_TEXT, 0, "the kernel"},
    };
    struct kernels kernels = {span_names_create(input)};
    for (size_t i = 0; i < input->store_count; i++)
        vec_each (track, &input->stores[i]->catalog.tracks)
            if (track->id && strcmp(track->kind, GPU_METRICS_ROW) == 0)
                measure_gpu(&kernels, input->stores[i], track->id, input->window);
    span_names_shorten_kernels(kernels.names);
    vec_sort(&kernels.all, compare_kernels);

    bool wants_more = true;
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (kernel, &kernels.all) {
        wants_more = wants_more && write_kernel(*kernel, sink);
        vec_each (measure, &(*kernel)->measures) {
            free(measure->metric);
            free(measure->unit);
        }
        vec_free(&(*kernel)->measures);
        free(*kernel);
    }
    sink->end(sink);
    vec_free(&kernels.all);
    span_names_free(kernels.names);
}
