/* rocprofv3's JSON. For each process it lists agents, kernel symbols and the names of operations,
 * and then records that refer to them. */
#include "import/json_formats.h"

struct kernel_symbol {
    int64_t registers;
    char name[];
};

struct agent {
    bool is_gpu;
    int64_t number;
    char name[];
};

struct rocprof {
    struct json_parser *parser;
    struct importer *importer;
    int64_t pid;
    uint32_t process;
    struct map agents, kernels;
    struct map operations; /* names, by kind and number */
    struct map messages; /* of markers, by correlation */
    struct buffer text;
};

static int64_t integer(const struct json_value *object, const char *key, int64_t otherwise)
{
    return json_integer(json_member(object, key), otherwise);
}

static int64_t handle(const struct json_value *object, const char *key)
{
    const struct json_value *member = json_member(object, key);
    return integer(member, "handle", json_integer(member, 0));
}

static const char *text_of(struct rocprof *rocprof, const struct json_value *object,
                           const char *key)
{
    return json_text(json_member(object, key), &rocprof->text);
}

static uint32_t process_of(struct rocprof *rocprof)
{
    if (!rocprof->process)
        rocprof->process = import_process(rocprof->importer, rocprof->pid, NULL);
    return rocprof->process;
}

static void take_metadata(struct rocprof *rocprof, const struct json_value *metadata)
{
    const char *host = text_of(rocprof, json_member(metadata, "node"), "hostname");
    model_set_host(rocprof->importer->model, *host ? host : NULL, NO_VALUE);
    rocprof->pid = integer(metadata, "pid", 0);
}

static void take_agent(struct rocprof *rocprof, const struct json_value *record)
{
    enum { AGENT_TYPE_GPU = 2 };
    if (!*text_of(rocprof, record, "product_name"))
        text_of(rocprof, record, "name");
    struct agent *agent = xmalloc(sizeof *agent + rocprof->text.count + 1);
    agent->is_gpu = integer(record, "type", 0) == AGENT_TYPE_GPU;
    agent->number = integer(record, "gpu_index", integer(record, "node_id", 0));
    memcpy(agent->name, rocprof->text.items, rocprof->text.count + 1);
    free(map_put(&rocprof->agents, (uint64_t)handle(record, "id"), agent));
}

static void take_symbol(struct rocprof *rocprof, const struct json_value *record)
{
    if (!*text_of(rocprof, record, "formatted_kernel_name"))
        text_of(rocprof, record, "kernel_name");
    struct kernel_symbol *symbol = xmalloc(sizeof *symbol + rocprof->text.count + 1);
    symbol->registers = integer(record, "arch_vgpr_count", 0);
    memcpy(symbol->name, rocprof->text.items, rocprof->text.count + 1);
    free(map_put(&rocprof->kernels, (uint64_t)integer(record, "kernel_id", 0), symbol));
}

static void take_message(struct rocprof *rocprof, const struct json_value *record)
{
    free(map_put(&rocprof->messages, (uint64_t)integer(record, "key", 0),
                 xstrdup(text_of(rocprof, record, "value"))));
}

static void take_operations(struct rocprof *rocprof, const struct json_value *kinds)
{
    uint64_t kind = 0;
    json_each(entry, kinds)
    {
        uint64_t operation = 0;
        json_each(name, json_member(entry, "operations"))
            free(map_put(&rocprof->operations, kind << 32 | operation++,
                         xstrdup(json_text(name, &rocprof->text))));
        kind++;
    }
}

static const char *operation_name(struct rocprof *rocprof, const struct json_value *record)
{
    uint64_t key =
        (uint64_t)integer(record, "kind", 0) << 32 | (uint32_t)integer(record, "operation", 0);
    const char *name = map_get(&rocprof->operations, key);
    return name ? name : "[unknown]";
}

static struct correlation correlation_of(struct rocprof *rocprof, const struct json_value *record)
{
    return (struct correlation){
        process_of(rocprof), integer(json_member(record, "correlation_id"), "internal", NO_VALUE)};
}

static bool read_times(struct rocprof *rocprof, const struct json_value *record,
                       struct event *event)
{
    event->ts = integer(record, "start_timestamp", IMPORT_TIME_LIMIT);
    event->dur = wrapping_sub(integer(record, "end_timestamp", event->ts), event->ts);
    return import_check_times(rocprof->importer, event);
}

static void add_work(struct rocprof *rocprof, const struct json_value *record, int64_t agent_handle,
                     int64_t queue, const struct work_type *type, struct event event)
{
    const struct agent *agent = map_get(&rocprof->agents, (uint64_t)agent_handle);
    struct correlation correlation = correlation_of(rocprof, record);
    if (!read_times(rocprof, record, &event))
        return;
    struct stream *stream =
        import_stream(rocprof->importer,
                      &(struct stream_address){correlation.scope, "hip",
                                               agent ? agent->number : agent_handle, 0, queue});
    if (agent && *agent->name && strcmp(agent->name, stream->device->node.name) != 0)
        device_node_rename(stream->device, &stream->device->node, agent->name);
    import_note_work(rocprof->importer, correlation, stream, stream_add_work(stream, type, event));
}

static void take_dispatch(struct rocprof *rocprof, const struct json_value *record)
{
    static const char *const keys[3][3] = {
        {"x", "grid_x", "block_x"}, {"y", "grid_y", "block_y"}, {"z", "grid_z", "block_z"}};
    struct model *model = rocprof->importer->model;
    const struct json_value *info = json_member(record, "dispatch_info");
    const struct kernel_symbol *symbol =
        map_get(&rocprof->kernels, (uint64_t)integer(info, "kernel_id", 0));
    struct arg args[9];
    size_t count = 0;
    args[count++] = model_int_arg(model, "correlation", correlation_of(rocprof, record).id);
    /* The grid is given in work-items, and kept in blocks. */
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t block = MAX(integer(json_member(info, "workgroup_size"), keys[axis][0], 1), 1);
        int64_t items = MAX(integer(json_member(info, "grid_size"), keys[axis][0], 1), 1);
        args[count++] = model_int_arg(model, keys[axis][1], (items - 1) / block + 1);
        args[count++] = model_int_arg(model, keys[axis][2], block);
    }
    args[count++] =
        model_int_arg(model, "static_shared_memory", integer(info, "group_segment_size", 0));
    if (symbol)
        args[count++] = model_int_arg(model, "registers", symbol->registers);
    add_work(rocprof, record, handle(info, "agent_id"), handle(info, "queue_id"),
             &(struct work_type){KIND_KERNEL, symbol ? symbol->name : "[unknown]"},
             (struct event){.args = args, .arg_count = count});
}

static void take_copy(struct rocprof *rocprof, const struct json_value *record)
{
    struct model *model = rocprof->importer->model;
    int64_t source = handle(record, "src_agent_id"), target = handle(record, "dst_agent_id");
    const struct agent *from = map_get(&rocprof->agents, (uint64_t)source);
    const struct agent *to = map_get(&rocprof->agents, (uint64_t)target);
    struct work_type type = {.kind = KIND_MEMCPY};
    type.from = !from ? MEMORY_UNKNOWN : from->is_gpu ? MEMORY_DEVICE : MEMORY_HOST;
    type.to = !to ? MEMORY_UNKNOWN : to->is_gpu ? MEMORY_DEVICE : MEMORY_HOST;
    struct arg args[2];
    args[0] = model_int_arg(model, "correlation", correlation_of(rocprof, record).id);
    args[1] = model_int_arg(model, "bytes", integer(record, "bytes", 0));
    /* Copies go through no queue; they get stream 0 of the GPU that they touch. */
    add_work(rocprof, record, type.to == MEMORY_DEVICE ? target : source, 0, &type,
             (struct event){.args = args, .arg_count = COUNT_OF(args)});
}

static uint32_t thread_row(struct rocprof *rocprof, const struct json_value *record,
                           const char *kind, const char *name)
{
    uint32_t thread = import_thread(rocprof->importer, process_of(rocprof),
                                    integer(record, "thread_id", 0), NULL);
    return import_row(rocprof->importer, thread, kind, name);
}

static void add_call(struct rocprof *rocprof, const struct json_value *record, enum event_kind kind,
                     const char *source, const char *row)
{
    struct model *model = rocprof->importer->model;
    struct correlation correlation = correlation_of(rocprof, record);
    struct arg arg = model_int_arg(model, "correlation", correlation.id);
    struct event event = {.kind = kind, .args = &arg, .arg_count = 1};
    if (!read_times(rocprof, record, &event))
        return;
    event.track = thread_row(rocprof, record, "api", row);
    event.label = model_label(model, (struct label){operation_name(rocprof, record), source});
    import_note_call(rocprof->importer, correlation, model_span(model, &event));
}

static void take_hip_call(struct rocprof *rocprof, const struct json_value *record)
{
    add_call(rocprof, record, KIND_API, "hip", "HIP API");
}

static void take_hsa_call(struct rocprof *rocprof, const struct json_value *record)
{
    add_call(rocprof, record, KIND_API, "hip", "HSA API");
}

static void take_library_call(struct rocprof *rocprof, const struct json_value *record)
{
    add_call(rocprof, record, KIND_LIBRARY, "rocm", "ROCm libraries");
}

static void take_marker(struct rocprof *rocprof, const struct json_value *record)
{
    struct model *model = rocprof->importer->model;
    const char *operation = operation_name(rocprof, record);
    const char *message = map_get(&rocprof->messages, (uint64_t)correlation_of(rocprof, record).id);
    bool is_mark = strstr(operation, "Mark");
    bool is_detached = strstr(operation, "RangeSt") || strstr(operation, "ProcessRange");
    struct event event = {.kind = is_mark ? KIND_MARK : KIND_RANGE,
                          .flags = is_detached ? ROW_DETACHED : 0};
    if (!read_times(rocprof, record, &event))
        return;
    event.track =
        thread_row(rocprof, record, "ranges", is_detached ? "ROCTx (start/end)" : "ROCTx");
    event.label = model_label(model, (struct label){message ? message : operation, "roctx"});
    (is_mark ? model_instant : model_span)(model, &event);
}

/* A part of a process's results: an array of records, or one value to be taken whole. */
struct section {
    const char *parent, *key;
    void (*take)(struct rocprof *, const struct json_value *);
    bool is_whole;
};

static const struct section sections[] = {
    {"", "metadata", take_metadata, true},
    {"", "agents", take_agent},
    {"", "kernel_symbols", take_symbol},
    {"strings", "buffer_records", take_operations, true},
    {"strings", "marker_api", take_message},
    {"buffer_records", "kernel_dispatch", take_dispatch},
    {"buffer_records", "memory_copy", take_copy},
    {"buffer_records", "hip_api", take_hip_call},
    {"buffer_records", "hsa_api", take_hsa_call},
    {"buffer_records", "marker_api", take_marker},
    {"buffer_records", "rccl_api", take_library_call},
    {"buffer_records", "rocdecode_api", take_library_call},
    {"buffer_records", "rocjpeg_api", take_library_call},
};

static void pass_over_records(struct rocprof *rocprof)
{
    static const struct repair unread = {SEVERITY_NOTE, "records_not_imported",
                                         "these records are not imported"};
    struct json_parser *parser = rocprof->parser;
    char *name = xstrdup(buffer_text(&parser->key));
    bool has_any = false;
    if (json_enter(parser, '['))
        for (; json_next(parser); has_any = true)
            json_skip(parser);
    else
        json_skip(parser);
    if (has_any)
        import_count_named(rocprof->importer, &unread, name);
    free(name);
}

static void read_section(struct rocprof *rocprof, const char *parent)
{
    struct json_parser *parser = rocprof->parser;
    const struct section *section = sections, *end = sections + COUNT_OF(sections);
    while (section < end &&
           (strcmp(section->parent, parent) != 0 || !json_at_key(parser, section->key)))
        section++;
    if (section == end && strstr(parent, "_records")) {
        pass_over_records(rocprof);
    } else if (section < end && section->is_whole) {
        section->take(rocprof, json_read(parser));
    } else if (section < end && json_enter(parser, '[')) {
        for (const struct json_value *record; json_next(parser);)
            if ((record = json_read(parser)))
                section->take(rocprof, record);
    } else {
        json_skip(parser);
    }
}

static void read_process(struct json_parser *parser)
{
    static const char *const groups[] = {"strings", "buffer_records", "callback_records"};
    struct rocprof rocprof = {.parser = parser, .importer = parser->importer};
    while (json_next(parser)) {
        const char *group = NULL;
        for (size_t i = 0; i < COUNT_OF(groups); i++)
            group = json_at_key(parser, groups[i]) ? groups[i] : group;
        if (group && json_enter(parser, '{'))
            while (json_next(parser))
                read_section(&rocprof, group);
        else
            read_section(&rocprof, "");
    }
    map_free(&rocprof.agents, free);
    map_free(&rocprof.kernels, free);
    map_free(&rocprof.operations, free);
    map_free(&rocprof.messages, free);
    vec_free(&rocprof.text);
}

void rocprof_json_read(struct json_parser *parser)
{
    model_set_meta(parser->importer->model, "format", "rocprofv3-json");
    bool is_list = json_enter(parser, '[');
    for (bool once = true; is_list ? json_next(parser) : once; once = false)
        if (json_enter(parser, '{'))
            read_process(parser);
        else
            json_skip(parser);
}
