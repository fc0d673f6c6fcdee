/* Kernels, copies, memsets and graphs. */
#include "import/sqlite/cupti.h"
#include "symbols/demangle.h"

enum { WORK_START = AT_COUNT, WORK_END, WORK_DETAILS, DETAIL_LIMIT = 16 };

/* A column of one kind of work. With a key, it becomes an argument; if it is optional in the sense
 * of scan.h, only where it is not 0. */
struct detail {
    const char *column, *key;
};

struct work_reader {
    struct cupti *cupti;
    struct scan scan;
    struct detail details[DETAIL_LIMIT];
    struct event event;
    struct arg args[DETAIL_LIMIT + 3];
};

static void open_work(struct work_reader *reader, const char *table)
{
    const char *columns[WORK_DETAILS + DETAIL_LIMIT] = {reader->cupti->dialect->process_column,
                                                        "deviceId",
                                                        "contextId",
                                                        "streamId",
                                                        "correlationId",
                                                        "start",
                                                        "end"};
    size_t count = WORK_DETAILS;
    for (size_t i = 0; i < DETAIL_LIMIT && reader->details[i].column; i++)
        columns[count++] = reader->details[i].column;
    reader->scan = scan_table(reader->cupti->database, table, (struct columns){columns, count});
}

static void add_int(struct work_reader *reader, const char *key, int64_t value)
{
    reader->args[reader->event.arg_count++] =
        model_int_arg(reader->cupti->importer->model, key, value);
}

static void add_text(struct work_reader *reader, const char *key, const char *text)
{
    reader->args[reader->event.arg_count++] =
        model_text_arg(reader->cupti->importer->model, key, text);
}

/* Moves to the next usable row, and fills in the event. */
static bool next_work(struct work_reader *reader)
{
    reader->event = (struct event){.args = reader->args};
    do
        if (!scan_next(&reader->scan))
            return false;
    while (!cupti_read_span(reader->cupti, &reader->scan, WORK_START, &reader->event));

    for (int i = 0; i < DETAIL_LIMIT && reader->details[i].column; i++) {
        const struct detail *detail = &reader->details[i];
        int64_t value;
        if (detail->key && scan_number(&reader->scan, WORK_DETAILS + i, &value) &&
            (value || *detail->column != '?'))
            add_int(reader, detail->key, value);
    }
    return true;
}

static int64_t detail_value(const struct work_reader *reader, int index)
{
    return scan_int(&reader->scan, WORK_DETAILS + index, NO_VALUE);
}

static void store_work(struct work_reader *reader, const struct work_type *type, bool was_launched)
{
    struct importer *importer = reader->cupti->importer;
    struct stream_address address = cupti_address(reader->cupti, &reader->scan);
    struct stream *stream = import_stream(importer, &address);
    int64_t id = scan_int(&reader->scan, AT_CORRELATION, NO_VALUE);
    if (id != NO_VALUE)
        add_int(reader, "correlation", id);
    struct event_ref work = stream_add_work(stream, type, reader->event);
    if (was_launched)
        import_note_work(importer, (struct correlation){address.process, id}, stream, work);
}

static const char *demangle_kernel(struct work_reader *reader, struct demangler *demangler,
                                   const char *mangled)
{
    static const struct repair unchanged = {
        SEVERITY_NOTE, "name_mangled",
        "kernels keep their mangled names, which libstdc++ cannot read, or it is not installed"};
    const char *name = demangle(demangler, mangled);
    add_text(reader, "mangled_name", mangled);
    import_count(reader->cupti->importer, &unchanged, is_mangled(name));
    return name;
}

void cupti_read_kernels(struct cupti *cupti, const char *table)
{
    struct work_reader reader = {
        cupti,
        .details = {{cupti->dialect->kernel_name_column},
                    {"gridX", "grid_x"},
                    {"gridY", "grid_y"},
                    {"gridZ", "grid_z"},
                    {"blockX", "block_x"},
                    {"blockY", "block_y"},
                    {"blockZ", "block_z"},
                    {"registersPerThread", "registers"},
                    {"staticSharedMemory", "static_shared_memory"},
                    {"dynamicSharedMemory", "dynamic_shared_memory"},
                    {"?greenContextId", "green_context"},
                    {"?graphNodeId", "graph_node_id"},
                    {"?clusterX", "cluster_x"},
                    {"?clusterY", "cluster_y"},
                    {"?clusterZ", "cluster_z"}},
    };
    struct demangler demangler = {0};
    for (open_work(&reader, table); next_work(&reader);) {
        const char *name = string_table_name(&cupti->strings, &reader.scan, WORK_DETAILS);
        if (cupti->dialect->has_mangled_names)
            name = demangle_kernel(&reader, &demangler, name);
        store_work(&reader, &(struct work_type){KIND_KERNEL, name}, true);
    }

    demangler_free(&demangler);
}

struct memory {
    const char *name;
    enum memory_kind kind;
    bool is_static;
};

/* NULL if the kind is not known. */
static const struct memory *memory_of(const struct work_reader *reader, int detail)
{
    static const struct memory memories[] = {
        {"pageable", MEMORY_PAGEABLE},
        {"pinned", MEMORY_PINNED},
        {"device", MEMORY_DEVICE},
        {"array", MEMORY_ARRAY},
        {"managed", MEMORY_MANAGED},
        {"device static", MEMORY_DEVICE, true},
        {"managed static", MEMORY_MANAGED, true},
    };
    uint64_t index =
        (uint64_t)detail_value(reader, detail) - (uint64_t)reader->cupti->dialect->pageable_kind;
    return index < COUNT_OF(memories) ? &memories[index] : NULL;
}

/* The kind of copy decides its direction, and the kind of memory only refines a side. What cannot
 * be said so, such as managed memory on the host's side, goes into the argument `key`. */
static enum memory_kind refine_side(struct work_reader *reader, enum memory_kind side, int detail,
                                    const char *key)
{
    const struct memory *memory = memory_of(reader, detail);
    if (!memory)
        return side;
    bool is_on_host = memory->kind == MEMORY_PAGEABLE || memory->kind == MEMORY_PINNED;
    bool fits = side == MEMORY_UNKNOWN || side == memory->kind ||
                (side == MEMORY_HOST && is_on_host) ||
                (side == MEMORY_DEVICE && memory->kind == MEMORY_MANAGED);
    if (!fits || memory->is_static)
        add_text(reader, key, memory->name);
    return fits ? memory->kind : side;
}

void cupti_read_copies(struct cupti *cupti, const char *table)
{
    /* Those with a name are migrations of managed memory, which no call launches. */
    static const struct work_type types[] = {
        {KIND_MEMCPY, NULL, MEMORY_UNKNOWN, MEMORY_UNKNOWN},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_PEER, MEMORY_PEER},
        {KIND_MEMCPY, "memcpy Unified Host-to-Device", MEMORY_HOST, MEMORY_DEVICE},
        {KIND_MEMCPY, "memcpy Unified Device-to-Host", MEMORY_DEVICE, MEMORY_HOST},
        {KIND_MEMCPY, "memcpy Unified Device-to-Device", MEMORY_DEVICE, MEMORY_DEVICE},
    };
    enum { COPY_KIND, SOURCE, DESTINATION, SOURCE_DEVICE, DESTINATION_DEVICE };
    struct work_reader reader = {
        cupti,
        .details = {{"copyKind"},
                    {"srcKind"},
                    {"dstKind"},
                    {"?srcDeviceId"},
                    {"?dstDeviceId"},
                    {"bytes", "bytes"},
                    {"?greenContextId", "green_context"},
                    {"?graphNodeId", "graph_node_id"}},
    };
    for (open_work(&reader, table); next_work(&reader);) {
        uint64_t kind = (uint64_t)detail_value(&reader, COPY_KIND);
        struct work_type type = types[kind < COUNT_OF(types) ? kind : 0];
        if (type.from == MEMORY_PEER) {
            add_int(&reader, "src_device", detail_value(&reader, SOURCE_DEVICE));
            add_int(&reader, "dst_device", detail_value(&reader, DESTINATION_DEVICE));
        }
        type.from = refine_side(&reader, type.from, SOURCE, "src_kind");
        type.to = refine_side(&reader, type.to, DESTINATION, "dst_kind");
        store_work(&reader, &type, !type.name);
    }
}

void cupti_read_memsets(struct cupti *cupti)
{
    struct work_reader reader = {
        cupti,
        .details = {{cupti->dialect->memset_memory_column},
                    {"bytes", "bytes"},
                    {"?greenContextId", "green_context"},
                    {"?graphNodeId", "graph_node_id"}},
    };
    for (open_work(&reader, CUPTI_TABLE("MEMSET")); next_work(&reader);) {
        const struct memory *memory = memory_of(&reader, 0);
        if (memory)
            add_text(&reader, "src_memory", memory->name);
        store_work(&reader, &(struct work_type){KIND_MEMSET}, true);
    }
}

void cupti_read_graphs(struct cupti *cupti)
{
    struct work_reader reader = {
        cupti,
        .details = {{"graphId"}, {"?graphExecId"}, {"?greenContextId", "green_context"}},
    };
    for (open_work(&reader, CUPTI_TABLE("GRAPH_TRACE")); next_work(&reader);) {
        struct work_type type = {KIND_GRAPH, .graph = detail_value(&reader, 0),
                                 .graph_exec = detail_value(&reader, 1)};
        store_work(&reader, &type, true);
    }
}
