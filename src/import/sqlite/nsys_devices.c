/* The names of GPUs, contexts and streams, and the GPUs' metrics. */
#include <inttypes.h>

#include "base/hash.h"
#include "import/sqlite/nsys.h"

struct gpus {
    struct nsys *nsys;
    struct map names; /* by Nsight's id, which need not be CUDA's */
    struct map metrics; /* by type and metric */
};

struct metric {
    char *name;
    uint32_t track; /* 0 until it has a value */
};

static void name_device(struct gpus *gpus, int64_t pid, int64_t device, int64_t gpu)
{
    if (device != NO_VALUE)
        cupti_name_object(&gpus->nsys->cupti,
                          (struct cupti_object){pid, device, NO_VALUE, NO_VALUE},
                          map_get(&gpus->names, (uint64_t)gpu));
}

static void read_models(struct gpus *gpus)
{
    static const char *const columns[] = {"id", "name"};
    struct scan scan = scan_table(gpus->nsys->database, "TARGET_INFO_GPU", COLUMNS(columns));
    while (scan_next(&scan)) {
        int64_t gpu = scan_int(&scan, 0, NO_VALUE);
        if (scan_text(&scan, 1))
            free(map_put(&gpus->names, (uint64_t)gpu, xstrdup(scan_text(&scan, 1))));
        name_device(gpus, NO_VALUE, gpu, gpu);
    }
    /* Each process numbers the GPUs that it can see. */
    static const char *const numbers[] = {"pid", "cudaId", "gpuId"};
    scan = scan_table(gpus->nsys->database, "TARGET_INFO_CUDA_DEVICE", COLUMNS(numbers));
    while (scan_next(&scan))
        name_device(gpus, scan_int(&scan, 0, NO_VALUE), scan_int(&scan, 1, NO_VALUE),
                    scan_int(&scan, 2, NO_VALUE));
}

static void read_given_names(struct nsys *nsys, const char *table, bool are_streams)
{
    enum { NAME, PROCESS, CONTEXT, STREAM };
    const char *const columns[] = {"name", "processId", "contextId",
                                   are_streams ? "streamId" : NULL};
    for (struct scan scan = scan_table(nsys->database, table, COLUMNS(columns));
         scan_next(&scan);) {
        struct cupti_object object = {scan_int(&scan, PROCESS, NO_VALUE), NO_VALUE,
                                      scan_int(&scan, CONTEXT, 0),
                                      scan_int(&scan, STREAM, are_streams ? 0 : NO_VALUE)};
        cupti_name_object(&nsys->cupti, object, scan_text(&scan, NAME));
    }
}

/* The GPU is in the low byte of a type's id. Newer names end in their unit: "SMs Active [%]". */
static uint32_t metric_track(struct gpus *gpus, int64_t type, const char *name)
{
    struct importer *importer = gpus->nsys->importer;
    int64_t gpu = type & 0xff;
    const char *model = map_get(&gpus->names, (uint64_t)gpu);
    char *title =
        xformat("GPU %" PRId64 " metrics%s%s", gpu, model ? ": " : "", model ? model : "");
    const char *bracket = strrchr(name, '[');
    char *unit = bracket ? xformat("%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1) : NULL;
    uint32_t track = import_counter(importer, import_row(importer, 0, "metrics", title), name,
                                    unit && strchr(unit, '%') ? "%" : unit);
    free(unit);
    free(title);
    return track;
}

enum { TYPE, METRIC, METRIC_NAME, TIME = METRIC_NAME, VALUE };

static struct metric *metric_of(struct gpus *gpus, const struct scan *scan)
{
    int64_t number = scan_int(scan, METRIC, 0);
    uint64_t key = hash_mix((uint64_t)scan_int(scan, TYPE, 0), (uint64_t)number);
    struct metric *metric = map_get(&gpus->metrics, key);
    if (!metric) {
        metric = NEW(struct metric);
        metric->name = xformat("Metric %" PRId64, number);
        map_put(&gpus->metrics, key, metric);
    }
    return metric;
}

static void free_metric(void *metric)
{
    free(((struct metric *)metric)->name);
    free(metric);
}

static void read_metrics(struct gpus *gpus)
{
    struct nsys *nsys = gpus->nsys;
    static const char *const names[] = {"typeId", "metricId", "metricName"};
    struct scan scan = scan_table(nsys->database, "TARGET_INFO_GPU_METRICS", COLUMNS(names));
    while (scan_next(&scan))
        if (scan_text(&scan, METRIC_NAME))
            replace_string(&metric_of(gpus, &scan)->name, scan_text(&scan, METRIC_NAME));

    static const char *const values[] = {"typeId", "metricId", "timestamp", "value"};
    for (scan = scan_table(nsys->database, "GPU_METRICS", COLUMNS(values)); scan_next(&scan);) {
        struct event event;
        if (scan_type(&scan, VALUE) == SQLITE_NULL) {
            import_count(nsys->importer, &repair_unusable_event, 1);
        } else if (scan_instant(&scan, TIME, &event)) {
            struct metric *metric = metric_of(gpus, &scan);
            if (!metric->track)
                metric->track = metric_track(gpus, scan_int(&scan, TYPE, 0), metric->name);
            model_counter(nsys->model, metric->track, event.ts, scan_real(&scan, VALUE));
        }
    }
}

/* The types of generic event whose source is the GPU metrics, as a set. */
static struct map find_metric_types(struct database *database)
{
    struct map sources = {0}, types = {0};
    static const char *const source_columns[] = {"sourceId", "?data"};
    struct scan scan = scan_table(database, "GENERIC_EVENT_SOURCES", COLUMNS(source_columns));
    while (scan_next(&scan))
        if (scan_text(&scan, 1) && strstr(scan_text(&scan, 1), "GpuMetrics"))
            map_put(&sources, (uint64_t)scan_int(&scan, 0, 0), database);
    static const char *const type_columns[] = {"typeId", "sourceId"};
    for (scan = scan_table(database, "GENERIC_EVENT_TYPES", COLUMNS(type_columns));
         scan_next(&scan);)
        if (map_get(&sources, (uint64_t)scan_int(&scan, 1, 0)))
            map_put(&types, (uint64_t)scan_int(&scan, 0, 0), database);
    map_free(&sources, NULL);
    return types;
}

static void add_json_values(struct gpus *gpus, sqlite3_stmt *members, int64_t type, int64_t ts)
{
    int status;
    while ((status = sqlite3_step(members)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(members, 0);
        if (name)
            model_counter(gpus->nsys->model, metric_track(gpus, type, name), ts,
                          sqlite3_column_double(members, 1));
    }
    import_count(gpus->nsys->importer, &repair_unusable_event, status != SQLITE_DONE);
    sqlite3_reset(members);
}

/* Before GPU_METRICS existed, each reading was a generic event with a JSON object of values. */
static void read_json_metrics(struct gpus *gpus)
{
    static const struct repair other = {SEVERITY_NOTE, "unread_events",
                                        "generic events other than GPU metrics were left out"};
    enum { EVENT_TYPE, DATA, CONVERTED_TIME, RAW_TIME };
    static const char *const columns[] = {"typeId", "data", "?timestamp", "?rawTimestamp"};
    struct database *database = gpus->nsys->database;
    struct map types = find_metric_types(database);
    /* A table of the file's with that name would take the function's place. */
    sqlite3_stmt *members = types.count && !database_table(database, "json_each")
                                ? database_prepare(database, "SELECT key, value FROM json_each(?)")
                                : NULL;
    struct scan scan = {0};
    if (members)
        scan = scan_table(database, "GENERIC_EVENTS", COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event;
        int64_t type = scan_int(&scan, EVENT_TYPE, 0);
        int time = scan_type(&scan, CONVERTED_TIME) == SQLITE_NULL ? RAW_TIME : CONVERTED_TIME;
        if (!map_get(&types, (uint64_t)type)) {
            import_count(database->importer, &other, 1);
        } else if (scan_instant(&scan, time, &event)) {
            sqlite3_bind_text(members, 1, scan_text(&scan, DATA), -1, SQLITE_TRANSIENT);
            add_json_values(gpus, members, type, event.ts);
        }
    }
    sqlite3_finalize(members);
    map_free(&types, NULL);
}

void nsys_read_devices(struct nsys *nsys)
{
    struct gpus gpus = {nsys};
    read_models(&gpus);
    read_given_names(nsys, "TARGET_INFO_NVTX_CUDA_CONTEXT", false);
    read_given_names(nsys, "TARGET_INFO_NVTX_CUDA_STREAM", true);
    read_metrics(&gpus);
    if (!gpus.metrics.count)
        read_json_metrics(&gpus);
    map_free(&gpus.names, free);
    map_free(&gpus.metrics, free_metric);
}
