/* Kernels, copies, memsets and graphs. */
#include "import/sqlite/cupti.h"
#include "model/cupti_kinds.h"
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

/* As CUPTI numbers it. */
static uint64_t memory_of(const struct work_reader *reader, int detail)
{
    return (uint64_t)detail_value(reader, detail) -
           (uint64_t)reader->cupti->dialect->pageable_kind + 1;
}

void cupti_read_copies(struct cupti *cupti, const char *table)
{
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
        struct cupti_copy_kind kind =
            cupti_copy_kind((uint64_t)detail_value(&reader, COPY_KIND), memory_of(&reader, SOURCE),
                            memory_of(&reader, DESTINATION));
        if (kind.type.from == MEMORY_PEER) {
            add_int(&reader, "src_device", detail_value(&reader, SOURCE_DEVICE));
            add_int(&reader, "dst_device", detail_value(&reader, DESTINATION_DEVICE));
        }
        if (kind.from_remark)
            add_text(&reader, "src_kind", kind.from_remark);
        if (kind.to_remark)
            add_text(&reader, "dst_kind", kind.to_remark);
        store_work(&reader, &kind.type, !kind.type.name);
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
        const char *memory = cupti_memory_name(memory_of(&reader, 0));
        if (memory)
            add_text(&reader, "src_memory", memory);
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
