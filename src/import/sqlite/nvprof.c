#include "import/sqlite/nvprof.h"

#include "import/sqlite/callback_names.h"

static const struct cupti_dialect dialect = {
    .kernel_name_column = "name",
    .memset_memory_column = "?memoryKind",
    .event_column = "cudaEventId",
    .pageable_kind = 1,
    .has_mangled_names = true,
    .has_unix_times = true,
};

struct nvprof_object nvprof_object(const struct scan *scan, int kind_column)
{
    struct nvprof_object object = {(uint8_t)scan_int(scan, kind_column, 0)};
    struct view bytes = scan_bytes(scan, kind_column + 1);
    for (size_t i = 0; i < COUNT_OF(object.ids); i++)
        view_copy(&bytes, &object.ids[i], sizeof object.ids[i]);
    return object;
}

uint32_t nvprof_owner(struct cupti *cupti, struct nvprof_object object)
{
    if (object.kind != OBJECT_PROCESS && object.kind != OBJECT_THREAD)
        return cupti->first_caller;
    uint32_t process = import_process(cupti->importer, object.ids[0], NULL);
    cupti->first_caller = cupti->first_caller ? cupti->first_caller : process;
    return object.kind == OBJECT_THREAD
               ? import_thread(cupti->importer, process, object.ids[1], NULL)
               : process;
}

static void read_calls(struct cupti *cupti, const char *table, const struct callback_names *api)
{
    enum { START, END, CALLBACK, PROCESS, THREAD, CORRELATION, RESULT };
    static const char *const columns[] = {"start",    "end",           "cbid",        "processId",
                                          "threadId", "correlationId", "?returnValue"};
    struct importer *importer = cupti->importer;
    struct map labels = {0};
    for (struct scan scan = scan_table(cupti->database, table, COLUMNS(columns));
         scan_next(&scan);) {
        struct event event = {0};
        if (!cupti_read_span(cupti, &scan, START, &event))
            continue;
        uint16_t id = (uint16_t)scan_int(&scan, CALLBACK, 0);
        event.label = (uint32_t)(uintptr_t)map_get(&labels, id);
        if (!event.label) {
            char *name = callback_name(api, id);
            event.label = model_label(importer->model, (struct label){name, "cuda"});
            map_put(&labels, id, (void *)(uintptr_t)event.label);
            free(name);
        }
        /* Thread ids are the low half of a pthread_t, stored with a sign. */
        uint32_t process = import_process(importer, (uint32_t)scan_int(&scan, PROCESS, 0), NULL);
        uint32_t thread =
            import_thread(importer, process, (uint32_t)scan_int(&scan, THREAD, 0), NULL);
        cupti_add_call(cupti, process, thread, event, scan_int(&scan, CORRELATION, NO_VALUE),
                       scan_int(&scan, RESULT, 0));
    }
    map_free(&labels, NULL);
}

static const char *overhead_name(int64_t kind)
{
    switch (kind) {
    case 1:
        return "Driver compiler";
    case 1 << 16:
        return "Buffer flush";
    case 2 << 16:
        return "Instrumentation";
    case 3 << 16:
        return "Resource creation and destruction";
    default:
        return "Overhead";
    }
}

static void read_overhead(struct cupti *cupti)
{
    enum { START, END, KIND, OBJECT };
    static const char *const columns[] = {"start", "end", "overheadKind", "objectKind", "objectId"};
    struct model *model = cupti->importer->model;
    struct scan scan = scan_table(cupti->database, CUPTI_TABLE("OVERHEAD"), COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event = {.kind = KIND_OVERHEAD};
        if (!cupti_read_span(cupti, &scan, START, &event))
            continue;
        uint32_t owner = nvprof_owner(cupti, nvprof_object(&scan, OBJECT));
        event.track = import_row(cupti->importer, owner, "overhead", "Profiler overhead");
        event.label =
            model_label(model, (struct label){overhead_name(scan_int(&scan, KIND, 0)), "cuda"});
        model_span(model, &event);
    }
}

static void read_devices(struct cupti *cupti)
{
    static const char *const columns[] = {"id", "name"};
    struct scan scan = scan_table(cupti->database, CUPTI_TABLE("DEVICE"), COLUMNS(columns));
    while (scan_next(&scan))
        cupti_name_object(
            cupti, (struct cupti_object){NO_VALUE, scan_int(&scan, 0, 0), NO_VALUE, NO_VALUE},
            string_table_find(&cupti->strings, &scan, 1));
}

/* A device keeps the name of its model, which reports show. */
static void read_names(struct cupti *cupti)
{
    static const char *const columns[] = {"objectKind", "objectId", "name"};
    struct scan scan = scan_table(cupti->database, CUPTI_TABLE("NAME"), COLUMNS(columns));
    while (scan_next(&scan)) {
        struct nvprof_object object = nvprof_object(&scan, 0);
        const char *name = string_table_find(&cupti->strings, &scan, 2);
        int64_t stream = object.kind == OBJECT_STREAM ? (int64_t)object.ids[2] : NO_VALUE;
        if (object.kind == OBJECT_CONTEXT || object.kind == OBJECT_STREAM)
            cupti_name_object(
                cupti, (struct cupti_object){NO_VALUE, NO_VALUE, object.ids[1], stream}, name);
        else if (name && (object.kind == OBJECT_PROCESS || object.kind == OBJECT_THREAD))
            model_rename(cupti->importer->model, nvprof_owner(cupti, object), name);
    }
}

void nvprof_import(struct database *database)
{
    static const char *const expected[] = {CUPTI_TABLE("RUNTIME"), CUPTI_TABLE("CONCURRENT_KERNEL"),
                                           CUPTI_TABLE("MEMCPY"),  CUPTI_TABLE("MEMSET"),
                                           CUPTI_TABLE("MARKER"),  CUPTI_TABLE("DEVICE")};
    struct cupti cupti = {
        database->importer, database, &dialect, {database, "StringTable", "_id_"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        if (!database_table(database, expected[i]))
            import_count_named(cupti.importer, &repair_missing_table, expected[i]);
    read_calls(&cupti, CUPTI_TABLE("RUNTIME"), &runtime_callbacks);
    read_calls(&cupti, CUPTI_TABLE("DRIVER"), &driver_callbacks);
    nvprof_read_markers(&cupti);
    read_overhead(&cupti);
    cupti_read_kernels(&cupti, CUPTI_TABLE("CONCURRENT_KERNEL"));
    cupti_read_kernels(&cupti, CUPTI_TABLE("KERNEL"));
    cupti_read_kernels(&cupti, CUPTI_TABLE("CDP_KERNEL"));
    cupti_read_copies(&cupti, CUPTI_TABLE("MEMCPY"));
    cupti_read_copies(&cupti, CUPTI_TABLE("MEMCPY2"));
    cupti_read_memsets(&cupti);
    cupti_read_waits(&cupti);
    read_devices(&cupti);
    read_names(&cupti);
    cupti_free(&cupti);
}
