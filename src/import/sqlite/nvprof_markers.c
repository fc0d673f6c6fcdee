/* A range is two rows with one id. Sorting by that id brings them together. */
#include "import/sqlite/nvprof.h"

enum { FLAG_INSTANT = 1, FLAG_START = 2, FLAG_END = 4 };

/* In the sorter a marker is a row: `ts` is its id, `value` its time, `kind` its flags, `stack` its
 * owner's track, and `peer` the track of its row. */
struct markers {
    struct cupti *cupti;
    struct sorter sorter;
    struct scan attributes; /* by id */
    int64_t latest;
};

enum { DATA_ID, DATA_FLAGS, DATA_COLOR, DATA_CATEGORY, DATA_PAYLOAD_KIND, DATA_PAYLOAD };

/* There is no sign of whether a payload was given, so one of 0 is taken as none. */
static bool read_payload(struct model *model, const struct scan *data, struct arg *arg)
{
    enum { PAYLOAD_DOUBLE = 0, PAYLOAD_INT64 = 4 };
    int64_t kind = scan_int(data, DATA_PAYLOAD_KIND, 0), bits;
    struct view bytes = scan_bytes(data, DATA_PAYLOAD);
    view_copy(&bytes, &bits, sizeof bits);
    *arg = model_int_arg(model, "payload", bits);
    arg->type = kind == PAYLOAD_DOUBLE ? ARG_REAL : kind == PAYLOAD_INT64 ? ARG_INT : ARG_UINT;
    return bits;
}

/* Gives the colour. */
static uint32_t read_attributes(struct markers *markers, struct row *marker, struct arg args[2])
{
    enum { FLAG_ARGB = 2 };
    struct model *model = markers->cupti->importer->model;
    struct scan *data = &markers->attributes;
    lookup_seek(data, marker->ts);
    if (!lookup_next(data))
        return 0;
    int64_t category = scan_int(data, DATA_CATEGORY, 0);
    if (category)
        args[marker->arg_count++] = model_int_arg(model, "category", category);
    if (read_payload(model, data, &args[marker->arg_count]))
        marker->arg_count++;
    return scan_int(data, DATA_FLAGS, 0) & FLAG_ARGB
               ? (uint32_t)scan_int(data, DATA_COLOR, 0) | OPAQUE
               : 0;
}

enum { TIME, ID, FLAGS, NAME, DOMAIN, OBJECT };

/* String 0 stands for none. */
static const char *text_of(struct cupti *cupti, const struct scan *scan, int column)
{
    return scan_int(scan, column, 0) ? string_table_name(&cupti->strings, scan, column) : "";
}

static void describe(struct markers *markers, const struct scan *scan, struct row *marker,
                     struct arg args[2])
{
    struct cupti *cupti = markers->cupti;
    struct label label = {text_of(cupti, scan, NAME), "nvtx", text_of(cupti, scan, DOMAIN),
                          read_attributes(markers, marker, args)};
    char *row = xformat("NVTX%s%s", *label.domain ? ": " : "", label.domain);
    marker->label = model_label(cupti->importer->model, label);
    marker->peer = import_row(cupti->importer, marker->stack, "ranges", row);
    free(row);
}

static void sort_markers(struct markers *markers)
{
    static const char *const columns[] = {"timestamp", "id",         "flags",   "name",
                                          "?domain",   "objectKind", "objectId"};
    struct cupti *cupti = markers->cupti;
    struct scan scan = scan_table(cupti->database, CUPTI_TABLE("MARKER"), COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event;
        int64_t flags = scan_int(&scan, FLAGS, 0) & (FLAG_INSTANT | FLAG_START | FLAG_END);
        if (!flags || !scan_int(&scan, TIME, 0)) {
            import_count(cupti->importer, &repair_unusable_event, 1);
        } else if (scan_instant(&scan, TIME, &event)) {
            struct arg args[2];
            struct row marker = {
                .ts = scan_int(&scan, ID, 0),
                .id = (uint64_t)(flags == FLAG_END) << 48 | scan.rows_read,
                .value = event.ts,
                .stack = nvprof_owner(cupti, nvprof_object(&scan, OBJECT)),
                .kind = (uint8_t)flags,
            };
            if (flags != FLAG_END)
                describe(markers, &scan, &marker, args);
            sorter_add(&markers->sorter, &marker, args);
            markers->latest = MAX(markers->latest, event.ts);
        }
    }
}

/* The file does not say how a range was ended, but one that another thread ends was not pushed. */
static void detach(struct importer *importer, const struct row *start, struct event *event)
{
    const struct track *nested = catalog_track(&importer->model->store->catalog, event->track);
    char *row = xformat("%s (start/end)", nested->name);
    event->track = import_row(importer, start->stack, "ranges", row);
    event->flags = ROW_DETACHED;
    free(row);
}

/* `end` may be NULL. */
static void add_marker(struct markers *markers, const struct row *start, const struct arg *args,
                       const struct row *end)
{
    struct importer *importer = markers->cupti->importer;
    struct event event = {(uint32_t)start->peer, start->label, .kind = KIND_MARK,
                          .ts = start->value,    .args = args, .arg_count = start->arg_count};
    if (start->kind != FLAG_START) {
        model_instant(importer->model, &event);
        return;
    }
    event.kind = KIND_RANGE;
    event.dur = (end ? end->value : markers->latest) - event.ts;
    event.flags = end ? 0 : ROW_UNFINISHED;
    import_count(importer, &repair_unfinished_range, !end);
    if (end && end->stack != start->stack)
        detach(importer, start, &event);
    if (import_check_times(importer, &event))
        model_span(importer->model, &event);
}

static void pair_markers(struct markers *markers)
{
    static const struct repair unbalanced = {SEVERITY_WARNING, "unbalanced_end",
                                             "ends of ranges had no start, and were left out"};
    struct row start = {0};
    struct arg start_args[2];
    const struct arg *args;
    for (const struct row *marker; (marker = sorter_next(&markers->sorter, &args));) {
        bool is_end = marker->kind == FLAG_END;
        bool is_paired = is_end && start.kind == FLAG_START && marker->ts == start.ts;
        if (start.kind)
            add_marker(markers, &start, start_args, is_paired ? marker : NULL);
        import_count(markers->cupti->importer, &unbalanced, is_end && !is_paired);
        start = is_end ? (struct row){0} : *marker;
        for (size_t i = 0; i < start.arg_count; i++)
            start_args[i] = args[i];
    }
    if (start.kind)
        add_marker(markers, &start, start_args, NULL);
}

void nvprof_read_markers(struct cupti *cupti)
{
    static const char *const columns[] = {"id",       "flags",       "color",
                                          "category", "payloadKind", "payload"};
    struct markers markers = {cupti, .latest = -IMPORT_TIME_LIMIT};
    if (database_table(cupti->database, CUPTI_TABLE("MARKER_DATA")))
        markers.attributes =
            lookup_open(cupti->database, CUPTI_TABLE("MARKER_DATA"), COLUMNS(columns));
    sort_markers(&markers);
    scan_close(&markers.attributes);
    pair_markers(&markers);
    import_free_sorter(cupti->importer, &markers.sorter);
}
