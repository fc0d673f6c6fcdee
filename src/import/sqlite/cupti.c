#include "import/sqlite/cupti.h"

const struct repair repair_unfinished_range = {
    SEVERITY_NOTE, "unfinished", "ranges were never ended, and last until the latest annotation"};

bool cupti_read_span(struct cupti *cupti, const struct scan *scan, int start_column,
                     struct event *event)
{
    if (!scan_span(scan, start_column, event))
        return false;
    bool is_measured = event->ts || !cupti->dialect->has_unix_times;
    import_count(cupti->importer, &repair_unusable_event, !is_measured);
    return is_measured;
}

void cupti_add_call(struct cupti *cupti, uint32_t process, uint32_t thread, struct event event,
                    int64_t correlation, int64_t result)
{
    struct importer *importer = cupti->importer;
    struct arg args[2];
    if (correlation != NO_VALUE)
        args[event.arg_count++] = model_int_arg(importer->model, "correlation", correlation);
    if (result)
        args[event.arg_count++] = model_int_arg(importer->model, "result", result);
    event.args = args;
    event.kind = KIND_API;
    event.track = import_row(importer, thread, "api", "CUDA API");
    import_note_call(importer, (struct correlation){process, correlation},
                     model_span(importer->model, &event));
    cupti->first_caller = cupti->first_caller ? cupti->first_caller : process;
}

struct stream_address cupti_address(struct cupti *cupti, const struct scan *scan)
{
    struct stream_address address = {cupti->first_caller, "cuda", 0, scan_int(scan, AT_CONTEXT, 0),
                                     scan_int(scan, AT_STREAM, 0)};
    int64_t global_id;
    if (scan_number(scan, AT_PROCESS, &global_id))
        address.process = import_process(cupti->importer, global_pid(global_id), NULL);
    uint64_t context = (uint64_t)address.process << 32 ^ (uint64_t)address.context;
    uintptr_t known = (uintptr_t)map_get(&cupti->context_devices, context);
    address.device = scan_int(scan, AT_DEVICE, known ? (int64_t)known - 1 : 0);
    if (!known)
        map_put(&cupti->context_devices, context,
                (void *)((uintptr_t)(uint32_t)address.device + 1));
    return address;
}

/* CUPTI's "none" is 2^32 - 1, which nvprof stores as -1. */
static bool is_given(int64_t id)
{
    return (uint32_t)id != UINT32_MAX;
}

enum { AT_EVENT = AT_COUNT };

static struct scan scan_orders(struct cupti *cupti, const char *table, const char *event_column)
{
    const char *const columns[] = {cupti->dialect->process_column,
                                   "?deviceId",
                                   "contextId",
                                   "streamId",
                                   "correlationId",
                                   event_column};
    return scan_table(cupti->database, table, COLUMNS(columns));
}

static void note_order(struct cupti *cupti, const struct scan *scan, enum device_order order)
{
    struct stream_address address = cupti_address(cupti, scan);
    struct correlation correlation = {address.process, scan_int(scan, AT_CORRELATION, NO_VALUE)};
    import_note_order(cupti->importer, correlation, order, import_stream(cupti->importer, &address),
                      (uint64_t)scan_int(scan, AT_EVENT, 0));
}

/* The numbers of the types of wait changed between versions, but not what each type names. */
static enum device_order order_of_wait(const struct scan *scan)
{
    bool has_stream = is_given(scan_int(scan, AT_STREAM, NO_VALUE));
    if (is_given(scan_int(scan, AT_EVENT, NO_VALUE)))
        return has_stream ? ORDER_STREAM_WAITS_EVENT : ORDER_HOST_WAITS_EVENT;
    return has_stream ? ORDER_HOST_WAITS_STREAM : ORDER_HOST_WAITS_DEVICE;
}

void cupti_read_waits(struct cupti *cupti)
{
    static const struct repair no_events = {
        SEVERITY_NOTE, "event_records_missing",
        "waits for CUDA events are not linked, since the file does not say where events were "
        "recorded (nsys profile --cuda-event-trace=true)"};
    struct scan events = scan_orders(cupti, CUPTI_TABLE("CUDA_EVENT"), "eventId");
    while (scan_next(&events))
        note_order(cupti, &events, ORDER_RECORD_EVENT);

    struct scan waits =
        scan_orders(cupti, CUPTI_TABLE("SYNCHRONIZATION"), cupti->dialect->event_column);
    while (scan_next(&waits)) {
        enum device_order order = order_of_wait(&waits);
        /* Without these columns every wait would seem to be for the whole device. */
        if (scan_type(&waits, AT_STREAM) == SQLITE_NULL ||
            scan_type(&waits, AT_EVENT) == SQLITE_NULL)
            import_count(cupti->importer, &repair_unusable_event, 1);
        else if (!events.rows_read &&
                 (order == ORDER_STREAM_WAITS_EVENT || order == ORDER_HOST_WAITS_EVENT))
            import_count(cupti->importer, &no_events, 1);
        else
            note_order(cupti, &waits, order);
    }
}

static void name_within(struct device *device, struct cupti_object object, const char *name)
{
    if (object.stream != NO_VALUE) {
        vec_each (stream, &device->streams)
            if ((*stream)->node.number == object.stream &&
                (*stream)->node.parent->number == object.context)
                device_node_rename(device, &(*stream)->node, name);
    } else if (object.context != NO_VALUE) {
        vec_each (context, &device->contexts)
            if ((*context)->node.number == object.context)
                device_node_rename(device, &(*context)->node, name);
    } else {
        device_node_rename(device, &device->node, name);
    }
}

void cupti_name_object(struct cupti *cupti, struct cupti_object object, const char *name)
{
    struct model *model = cupti->importer->model;
    vec_each (device, &model->devices) {
        const struct track *process = catalog_track(&model->store->catalog, (*device)->process);
        if (name && *name && strcmp((*device)->source, "cuda") == 0 &&
            (object.pid == NO_VALUE || !process || process->pid == object.pid) &&
            (object.device == NO_VALUE || (*device)->node.number == object.device))
            name_within(*device, object, name);
    }
}

void cupti_free(struct cupti *cupti)
{
    string_table_free(&cupti->strings);
    map_free(&cupti->context_devices, NULL);
}
