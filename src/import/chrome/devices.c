/* Device work in PyTorch's traces (CUDA, ROCm, MTIA), in Ascend's, and in our own. */
#include "import/chrome/state.h"

static const struct device_category {
    const char *name;
    enum event_kind kind;
    const char *row; /* for what repeats other events, and so is kept beside the work */
} categories[] = {
    {"kernel", KIND_KERNEL},
    {"gpu_memcpy", KIND_MEMCPY},
    {"gpu_memset", KIND_MEMSET},
    {"memcpy", KIND_MEMCPY},
    {"memset", KIND_MEMSET},
    {"mtia_ccp_events", KIND_KERNEL},
    {"gpu_user_annotation", KIND_OTHER, "Annotations"},
    {"cuda_sync", KIND_OTHER, "Synchronization"},
    {"cuda_profiler_range", KIND_OTHER, "Profiled ranges"},
};

static bool contains(const struct json_value *value, const char *text)
{
    return value && memmem(value->text, value->size, text, strlen(text));
}

/* A lower-case "kernel" is also the category of an operating system's events. */
static const struct device_category *find_category(const struct chrome *chrome,
                                                   const struct chrome_event *event)
{
    const struct json_value *given = event->category;
    for (const struct device_category *known = categories;
         given && known < categories + COUNT_OF(categories); known++)
        if (strlen(known->name) == given->size &&
            strncasecmp(known->name, given->text, given->size) == 0) {
            bool has_evidence = chrome->is_pytorch || chrome->args.stream != NO_VALUE ||
                                chrome->args.correlation != NO_VALUE || strchr(known->name, '_');
            return has_evidence ? known : NULL;
        }
    return NULL;
}

static enum memory_kind memory_named(const char *text, size_t size, enum memory_kind otherwise)
{
    static const struct {
        const char *name;
        enum memory_kind kind;
    } names[] = {{"pageable", MEMORY_PAGEABLE}, {"pinned", MEMORY_PINNED},
                 {"host", MEMORY_HOST},         {"device", MEMORY_DEVICE},
                 {"managed", MEMORY_MANAGED},   {"array", MEMORY_ARRAY},
                 {"peer", MEMORY_PEER}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (size >= strlen(names[i].name) &&
            strncasecmp(text, names[i].name, strlen(names[i].name)) == 0)
            return names[i].kind;
    return otherwise;
}

static enum memory_kind memory_in(const struct json_value *value, const char *after,
                                  enum memory_kind otherwise)
{
    const char *at = value ? memmem(value->text, value->size, after, strlen(after)) : NULL;
    at = at ? at + strlen(after) : NULL;
    return at ? memory_named(at, (size_t)(value->text + value->size - at), otherwise) : otherwise;
}

static enum memory_kind memory_of_letter(char letter)
{
    return letter == 'H'   ? MEMORY_HOST
           : letter == 'D' ? MEMORY_DEVICE
           : letter == 'A' ? MEMORY_ARRAY
           : letter == 'P' ? MEMORY_PEER
                           : MEMORY_UNKNOWN;
}

/* From "Memcpy HtoD (Pageable -> Device)", or from MTIA's direction "HOST_TO_DEVICE". */
static void read_route(const struct chrome_event *event, const char *name, struct work_type *type)
{
    const char *to = strstr(name, "to");
    const struct json_value *direction = json_member(event->args, "direction");
    type->from =
        to && to > name ? memory_of_letter(to[-1]) : memory_in(direction, "", MEMORY_UNKNOWN);
    type->to = to ? memory_of_letter(to[2]) : memory_in(direction, "_TO_", MEMORY_UNKNOWN);
    if (type->from != MEMORY_PEER) {
        type->from = memory_in(event->name, "(", type->from);
        type->to = memory_in(event->name, "-> ", type->to);
    }
}

static struct stream *stream_of(struct chrome *chrome, const struct chrome_event *event,
                                int64_t number, const char *source)
{
    const struct chrome_args *args = &chrome->args;
    struct chrome_process *own = event->line->process;
    struct stream_address address = {
        .source = source, .context = MAX(args->context, 0), .stream = number};
    /* The first device settles this, so that later work does not land on a twin elsewhere. */
    if (chrome->is_ours || (!chrome->has_devices && chrome->host))
        chrome->device_owner = chrome_process_track(chrome, chrome->is_ours ? own : chrome->host);
    chrome->has_devices = true;
    address.process = chrome->device_owner;
    address.device = args->device != NO_VALUE ? args->device
                     : args->task_type        ? 0
                                              : MAX(own->pid, 0);
    if (args->context == NO_VALUE)
        address.context = chrome->last_context;
    chrome->last_context = address.context;
    return import_stream(chrome->importer, &address);
}

static int64_t stream_number(const struct chrome *chrome, const struct chrome_event *event)
{
    const struct chrome_line *line = event->line;
    if (chrome->args.stream != NO_VALUE)
        return chrome->args.stream;
    return line->tid == NO_VALUE && line->name
               ? strtoll(line->name + strcspn(line->name, "0123456789"), NULL, 10)
               : line->tid;
}

static void add_work(struct chrome *chrome, const struct chrome_event *event,
                     const struct work_type *type, const char *source)
{
    const struct chrome_args *args = &chrome->args;
    struct stream *stream = stream_of(chrome, event, stream_number(chrome, event), source);
    struct event work = {.flags = args->flags,
                         .ts = event->ts,
                         .dur = event->dur,
                         .args = args->items,
                         .arg_count = args->count};
    struct event_ref stored = stream_add_work(stream, type, work);

    chrome_list_span_track(chrome, event->line, event_track(stored.id));

    if (!chrome->is_ours)
        import_note_work(chrome->importer, (struct correlation){0, args->correlation}, stream,
                         stored);
}

static void note_wait(struct chrome *chrome, const struct chrome_event *event,
                      struct stream *stream)
{
    struct importer *importer = chrome->importer;
    struct correlation call = {0, chrome->args.correlation};
    int64_t recorded_by =
        json_integer(json_member(event->args, "wait_on_cuda_event_record_corr_id"), NO_VALUE);
    int64_t recorded_on = json_integer(json_member(event->args, "wait_on_stream"), NO_VALUE);
    if (recorded_by != NO_VALUE && recorded_on != NO_VALUE) {
        import_note_order(importer, (struct correlation){0, recorded_by}, ORDER_RECORD_EVENT,
                          stream_of(chrome, event, recorded_on, chrome->device_source),
                          (uint64_t)recorded_by);
        import_note_order(importer, call,
                          json_equals(event->name, "Stream Wait Event") ? ORDER_STREAM_WAITS_EVENT
                                                                        : ORDER_HOST_WAITS_EVENT,
                          stream, (uint64_t)recorded_by);
    } else if (json_equals(event->name, "Stream Sync")) {
        import_note_order(importer, call, ORDER_HOST_WAITS_STREAM, stream, 0);
    }
}

static void add_beside_work(struct chrome *chrome, const struct chrome_event *event,
                            const struct device_category *category)
{
    int64_t number = stream_number(chrome, event);
    struct stream *stream = stream_of(chrome, event, number, chrome->device_source);
    bool is_wait = strcmp(category->name, "cuda_sync") == 0;
    /* A stream with no work of its own gets no row for these. */
    uint32_t parent = stream->node.track ? stream->node.track : device_track(stream->device);
    struct event span = {
        .track = import_row(chrome->importer, parent, "other", category->row),
        .label = model_label(chrome->model,
                             (struct label){json_text(event->name, &chrome->name), "pytorch"}),
        .ts = event->ts,
        .dur = event->dur,
        .args = chrome->args.items,
        .arg_count = chrome->args.count,
    };
    model_span(chrome->model, &span);
    chrome_list_span_track(chrome, event->line, span.track);
    if (is_wait)
        note_wait(chrome, event, stream);
}

static enum event_kind ascend_task_kind(const struct json_value *type)
{
    static const char *const computing[] = {"AI_CORE", "AI_VECTOR", "AI_CPU", "MIX_AI",
                                            "DSA",     "KERNEL_",   "DVPP"};
    for (size_t i = 0; i < COUNT_OF(computing); i++)
        if (contains(type, computing[i]))
            return KIND_KERNEL;
    return contains(type, "DMA") || contains(type, "MEMCPY") ? KIND_MEMCPY : KIND_OTHER;
}

static void add_own_work(struct chrome *chrome, const struct chrome_event *event)
{
    struct chrome_args *args = &chrome->args;
    struct work_type type = {.name = json_text(event->name, &chrome->name)};
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        type.kind = json_equals(event->category, event_kind_name(kind)) ? kind : type.kind;
    type.from = memory_in(json_member(event->args, "src_memory"), "", MEMORY_UNKNOWN);
    type.to = memory_in(json_member(event->args, "dst_memory"), "", MEMORY_UNKNOWN);
    type.graph = json_integer(json_member(event->args, "graph_id"), 0);
    type.graph_exec = json_integer(json_member(event->args, "graph_exec_id"), 0);
    uint32_t added_again = type.kind == KIND_MEMCPY ? model_string(chrome->model, "src_memory") : 0;
    if (args->count && args->items[args->count - 1].key == added_again)
        args->count--;
    add_work(chrome, event, &type, json_text(args->source, &chrome->source));
}

bool chrome_take_device_work(struct chrome *chrome, const struct chrome_event *event)
{
    const struct chrome_args *args = &chrome->args;
    if (chrome->is_ours) {
        if (args->device != NO_VALUE && args->stream != NO_VALUE)
            add_own_work(chrome, event);
        return args->device != NO_VALUE && args->stream != NO_VALUE;
    }
    const struct device_category *category = find_category(chrome, event);
    bool is_ascend = args->task_type && !event->category;
    if (!category && !is_ascend)
        return false;
    if (category && category->row) {
        add_beside_work(chrome, event, category);
        return true;
    }
    const char *name = json_text(event->name, &chrome->name);
    struct work_type type = {category ? category->kind : ascend_task_kind(args->task_type), name};
    if (is_ascend || contains(event->category, "mtia"))
        chrome->device_source = is_ascend ? "ascend" : "mtia";
    else if (!chrome->has_devices && json_member(event->args, "kind"))
        chrome->device_source = "hip";
    if (contains(event->category, "mtia") && strncmp(name, "dma", 3) == 0)
        type.kind = KIND_MEMCPY;
    if (type.kind == KIND_MEMCPY)
        read_route(event, name, &type);
    /* Standard names, so that tables agree between tools, where the trace's says no more. */
    if (type.kind == KIND_MEMSET || (type.kind == KIND_MEMCPY && type.from != MEMORY_UNKNOWN))
        type.name = NULL;
    add_work(chrome, event, &type, chrome->device_source);
    return true;
}

void chrome_take_call(struct chrome *chrome, const struct chrome_event *event,
                      struct event_ref call)
{
    struct correlation correlation = {0, chrome->args.correlation};
    if (chrome->is_ours)
        return; /* its flows are its links */
    import_note_call(chrome->importer, correlation, call);
    if (contains(event->name, "DeviceSynchronize") || contains(event->name, "SynchronizeDevice"))
        import_note_order(chrome->importer, correlation, ORDER_HOST_WAITS_DEVICE, NULL, 0);
}

/* ROCm numbers its work's devices otherwise than its list of them, by counting CPUs too. */
static const char *only_device_name(const struct chrome *chrome)
{
    const char *only = NULL;
    map_each (slot, &chrome->device_names) {
        if (only && strcmp(only, slot->value) != 0)
            return NULL;
        only = slot->value;
    }
    return only;
}

void chrome_name_devices(struct chrome *chrome)
{
    const char *only = only_device_name(chrome);
    vec_each (each, &chrome->model->devices) {
        const char *name =
            only ? only : map_get(&chrome->device_names, (uint64_t)(*each)->node.number);
        if (name)
            device_node_rename(*each, &(*each)->node, name);
    }
}
