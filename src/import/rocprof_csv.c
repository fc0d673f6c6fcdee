/* rocprofv3's CSV traces. It writes a file for each table; joined end to end they are read as one
 * process's trace, in which calls and their work find each other. */
#include "import/formats.h"
#include "import/rocprof_columns.h"
#include "import/text_lines.h"

#define SOURCE "hip"

enum { TITLE_LINES = 64 };

struct trace {
    struct importer *importer;
    struct rocprof_header header;
    struct csv_row row;
    bool has_event_table;
    const char *first_refusal;
    struct arg args[16]; /* of the present row */
    size_t arg_count;
};

static bool recognizes(struct view head)
{
    struct buffer copy = {0};
    struct csv_row row = {0};
    struct rocprof_header header;
    bool found = false;
    const char *line;
    for (size_t i = 0; !found && i < TITLE_LINES && (line = head_next_line(&head, &copy)); i++)
        found = rocprof_read_header(line, &row, &header);
    csv_row_free(&row);
    vec_free(&copy);
    return found;
}

static const char *text_in(const struct trace *trace, enum rocprof_column column)
{
    return csv_field(&trace->row, trace->header.fields[column]);
}

static bool read_integer(struct trace *trace, const char *text, int64_t *value)
{
    static const struct repair reformatted = {
        SEVERITY_NOTE, "number_reformatted", "numbers had grouped digits, decimals or an exponent"};
    static const struct repair rounded = {
        SEVERITY_LOSS, "number_rounded",
        "numbers have lost digits, as in 8.81933E+15, so times and durations are not exact; use "
        "the file as rocprofv3 wrote it"};
    enum csv_number form = csv_integer(text, value);
    import_count(trace->importer, &reformatted, form == CSV_REFORMATTED);
    import_count(trace->importer, &rounded, form == CSV_ROUNDED);
    return form != CSV_NO_NUMBER;
}

/* Agents may be written as in "Agent 2". */
static int64_t number_in(struct trace *trace, enum rocprof_column column, int64_t otherwise)
{
    static const struct repair unusable = {SEVERITY_WARNING, "unusable_number",
                                           "fields that should hold a number were passed over"};
    const char *text = text_in(trace, column);
    bool is_agent = column == ROCPROF_AGENT || column == ROCPROF_SOURCE_AGENT ||
                    column == ROCPROF_DESTINATION_AGENT;
    int64_t value;
    if (read_integer(trace, text + (is_agent ? strcspn(text, "0123456789") : 0), &value) &&
        value >= 0)
        return value;
    import_count(trace->importer, &unusable, *text != '\0');
    return otherwise;
}

static int64_t add_arg(struct trace *trace, const char *key, int64_t value)
{
    if (value != NO_VALUE)
        trace->args[trace->arg_count++] = model_int_arg(trace->importer->model, key, value);
    return value;
}

static int64_t add_column(struct trace *trace, const char *key, enum rocprof_column column)
{
    return add_arg(trace, key, number_in(trace, column, NO_VALUE));
}

static struct correlation add_correlation(struct trace *trace)
{
    int64_t id = number_in(trace, ROCPROF_CORRELATION, 0);
    return (struct correlation){0, add_arg(trace, "correlation", id ? id : NO_VALUE)};
}

static void add_work(struct trace *trace, int64_t agent, const struct work_type *type,
                     struct event event)
{
    int64_t queue = add_column(trace, "queue", ROCPROF_QUEUE);
    struct stream_address address = {.source = SOURCE, .device = agent};
    address.stream = number_in(trace, ROCPROF_STREAM, MAX(queue, 0));
    struct stream *stream = import_stream(trace->importer, &address);
    struct correlation correlation = add_correlation(trace);
    event.arg_count = trace->arg_count;
    import_note_work(trace->importer, correlation, stream, stream_add_work(stream, type, event));
}

static void add_kernel(struct trace *trace, struct event event)
{
    /* AMD's grid counts work-items, and ours groups of them. */
    static const char *const keys[][3] = {{"global_x", "block_x", "grid_x"},
                                          {"global_y", "block_y", "grid_y"},
                                          {"global_z", "block_z", "grid_z"}};
    for (unsigned axis = 0; axis < COUNT_OF(keys); axis++) {
        int64_t items = add_column(trace, keys[axis][0], ROCPROF_GRID_X + axis);
        int64_t group = add_column(trace, keys[axis][1], ROCPROF_WORKGROUP_X + axis);
        if (items > 0 && group > 0)
            add_arg(trace, keys[axis][2], (items - 1) / group + 1);
    }
    add_column(trace, "registers", ROCPROF_REGISTERS);
    add_column(trace, "static_shared_memory", ROCPROF_SHARED_MEMORY);
    add_column(trace, "scratch", ROCPROF_SCRATCH);
    add_column(trace, "dispatch", ROCPROF_DISPATCH);
    struct work_type type = {KIND_KERNEL, text_in(trace, ROCPROF_KERNEL)};
    add_work(trace, number_in(trace, ROCPROF_AGENT, 0), &type, event);
}

static enum memory_kind side_of(const char *direction, const char *host, const char *device)
{
    if (strcasestr(direction, host))
        return MEMORY_HOST;
    return strcasestr(direction, device) ? MEMORY_DEVICE : MEMORY_UNKNOWN;
}

/* The CPU is an agent too, so a copy goes on the row of its other end. */
static void add_copy(struct trace *trace, struct event event)
{
    const char *direction = text_in(trace, ROCPROF_DIRECTION);
    struct work_type type = {KIND_MEMCPY, .from = side_of(direction, "HOST_TO", "DEVICE_TO"),
                             .to = side_of(direction, "TO_HOST", "TO_DEVICE")};
    enum rocprof_column agent =
        type.from == MEMORY_DEVICE ? ROCPROF_SOURCE_AGENT : ROCPROF_DESTINATION_AGENT;
    add_column(trace, "bytes", ROCPROF_BYTES);
    add_work(trace, number_in(trace, agent, 0), &type, event);
}

/* A range that is ended by handle has the thread 0. */
static void add_marker(struct trace *trace, uint32_t process, int64_t tid, struct event event)
{
    struct importer *importer = trace->importer;
    event.track =
        tid ? import_row(importer, import_thread(importer, process, tid, NULL), "ranges", "ROCTx")
            : import_row(importer, process, "ranges", "ROCTx (start/end)");
    bool is_range = event.dur || !tid;
    event.kind = is_range ? KIND_RANGE : KIND_MARK;
    event.flags = tid ? 0 : ROW_DETACHED;
    (is_range ? model_span : model_instant)(importer->model, &event);
}

static void add_call(struct trace *trace, struct event event)
{
    struct importer *importer = trace->importer;
    int64_t pid = number_in(trace, ROCPROF_PID, NO_VALUE);
    int64_t tid = number_in(trace, ROCPROF_TID, NO_VALUE);
    uint32_t process = import_process(importer, pid, pid == NO_VALUE ? "Process" : NULL);
    const char *domain = text_in(trace, ROCPROF_DOMAIN);
    bool is_marker = strncasecmp(domain, "MARKER_CORE", strlen("MARKER_CORE")) == 0;
    struct label label = {text_in(trace, ROCPROF_FUNCTION), is_marker ? "roctx" : SOURCE};
    event.label = model_label(importer->model, label);
    if (is_marker) {
        add_marker(trace, process, tid, event);
        return;
    }
    /* A row for each library: HIP_RUNTIME_API and HIP_COMPILER_API share "HIP API". */
    char *row = xformat("%.*s API", (int)MIN(strcspn(*domain ? domain : "HIP", "_"), 32),
                        *domain ? domain : "HIP");
    event.track = import_row(importer, import_thread(importer, process, tid, NULL), "api", row);
    free(row);
    struct correlation correlation = add_correlation(trace);
    event.kind = KIND_API;
    event.arg_count = trace->arg_count;
    import_note_call(importer, correlation, model_span(importer->model, &event));
}

/* Such as a row of sums: it has neither a name nor a kind like KERNEL_DISPATCH. */
static bool is_added_row(const struct trace *trace)
{
    return !*text_in(trace, ROCPROF_KERNEL) && !*text_in(trace, ROCPROF_DIRECTION) &&
           !*text_in(trace, ROCPROF_FUNCTION) && !strchr(text_in(trace, ROCPROF_KIND), '_') &&
           !strchr(text_in(trace, ROCPROF_DOMAIN), '_');
}

/* NULL if the row is usable. A cut within the last column shows in an end before the start. */
static const struct repair *read_times(struct trace *trace, struct event *event)
{
    const struct csv_row *row = &trace->row;
    int64_t end;
    bool has_times = !row->in_quotes && !is_added_row(trace) &&
                     row->filled <= trace->header.width &&
                     read_integer(trace, text_in(trace, ROCPROF_START), &event->ts) &&
                     read_integer(trace, text_in(trace, ROCPROF_END), &end) &&
                     !__builtin_sub_overflow(end, event->ts, &event->dur);
    if (row->lacks_newline &&
        (!has_times || event->dur < 0 || row->starts.count < trace->header.width))
        return &repair_cut_short;
    return has_times ? NULL : &repair_unusable_event;
}

static void read_row(struct trace *trace)
{
    static const struct repair title = {SEVERITY_NOTE, "title_row",
                                        "rows above the header were passed over"};
    static const struct repair unread = {SEVERITY_WARNING, "unread_table",
                                         "rows of a table that is no trace were left out"};
    enum rocprof_table table = trace->header.table;
    struct event event = {.args = trace->args};
    const struct repair *fault = table == ROCPROF_NO_TABLE ? &title
                                 : table == ROCPROF_OTHER  ? &unread
                                                           : read_times(trace, &event);
    trace->arg_count = 0;
    if (fault)
        import_count(trace->importer, fault, 1);
    else if (import_check_times(trace->importer, &event))
        (table == ROCPROF_KERNELS  ? add_kernel
         : table == ROCPROF_COPIES ? add_copy
                                   : add_call)(trace, event);
}

static void begin_table(struct trace *trace)
{
    static const enum rocprof_column expected[][3] = {
        [ROCPROF_CALLS] = {ROCPROF_DOMAIN, ROCPROF_PID, ROCPROF_TID},
        [ROCPROF_KERNELS] = {ROCPROF_AGENT, ROCPROF_QUEUE, ROCPROF_CORRELATION},
        [ROCPROF_COPIES] = {ROCPROF_SOURCE_AGENT, ROCPROF_DESTINATION_AGENT, ROCPROF_CORRELATION},
    };
    const struct rocprof_header *header = &trace->header;
    if (header->table == ROCPROF_OTHER) {
        trace->first_refusal = trace->first_refusal ? trace->first_refusal : header->why_unread;
        return;
    }
    trace->has_event_table = true;
    for (size_t i = 0; i < COUNT_OF(expected[0]); i++)
        if (header->fields[expected[header->table][i]] == ROCPROF_ABSENT)
            import_count_named(trace->importer, &repair_missing_column,
                               rocprof_column_name(expected[header->table][i]));
}

static bool import_csv(struct importer *importer)
{
    struct trace trace = {importer};
    bool is_whole;
    for (const char *line; (line = reader_line(&importer->reader, &is_whole));) {
        if (rocprof_read_header(line, &trace.row, &trace.header)) {
            begin_table(&trace);
            continue;
        }
        if (trace.header.table == ROCPROF_NO_TABLE)
            csv_split(&trace.row, line, ',');
        else
            csv_read(&trace.row, &importer->reader, line, is_whole, trace.header.separator);
        if (trace.row.filled)
            read_row(&trace);
    }
    csv_row_free(&trace.row);
    return trace.has_event_table ||
           fail(importer->error,
                "this rocprofv3 table is %s; read its kernel, memory copy, API or marker "
                "*_trace.csv",
                trace.first_refusal ? trace.first_refusal : "without a header");
}

const struct import_format rocprof_csv_format = {"rocprofv3-csv", recognizes, import_csv};
