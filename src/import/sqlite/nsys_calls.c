/* What threads called: CUDA, the OS runtime, libraries, and the profiler itself. */
#include "import/sqlite/nsys.h"

enum { START, END, THREAD, NAME, RESULT, CHAIN, CLASS, CORRELATION };

struct call_table {
    const char *table, *name_column, *chains;
    enum event_kind kind;
    const char *source, *row;
    bool starts_video_work;
};

static const struct call_table call_tables[] = {
    {CUPTI_TABLE("RUNTIME"), "nameId", "CUDA_CALLCHAINS", KIND_API, "cuda"},
    {CUPTI_TABLE("DRIVER"), "nameId", "CUDA_CALLCHAINS", KIND_API, "cuda"},
    {"OSRT_API", "nameId", "OSRT_CALLCHAINS", KIND_OS, "osrt", "OS runtime"},
    {"CUBLAS_EVENTS", "nameId", NULL, KIND_LIBRARY, "cublas", "cuBLAS"},
    {"CUDNN_EVENTS", "nameId", NULL, KIND_LIBRARY, "cudnn", "cuDNN"},
    {"NVVIDEO_DECODER_API", "nameId", NULL, KIND_LIBRARY, "video", "Video", true},
    {"NVVIDEO_ENCODER_API", "nameId", NULL, KIND_LIBRARY, "video", "Video", true},
    {"NVVIDEO_JPEG_API", "nameId", NULL, KIND_LIBRARY, "video", "Video"},
    {"MPI_P2P_EVENTS", "textId", NULL, KIND_LIBRARY, "mpi", "MPI"},
    {"MPI_COLLECTIVES_EVENTS", "textId", NULL, KIND_LIBRARY, "mpi", "MPI"},
    {"MPI_START_WAIT_EVENTS", "textId", NULL, KIND_LIBRARY, "mpi", "MPI"},
    {"MPI_OTHER_EVENTS", "textId", NULL, KIND_LIBRARY, "mpi", "MPI"},
    {"PROFILER_OVERHEAD", "nameId", NULL, KIND_OVERHEAD, "nsys", "Profiler overhead"},
    {CUPTI_TABLE("OVERHEAD"), "nameId", NULL, KIND_OVERHEAD, "cuda", "Profiler overhead"},
};

/* Classes 31 to 36 say that tracing of the OS runtime, cuDNN or cuBLAS started or finished. */
static bool is_marker(int64_t event_class)
{
    return event_class >= 31 && event_class <= 36;
}

static void add_plain_call(struct nsys *nsys, const struct call_table *table,
                           const struct scan *scan, const struct nsys_thread *thread,
                           struct event event)
{
    int64_t result = scan_int(scan, RESULT, 0);
    struct arg arg = result ? model_int_arg(nsys->model, "result", result) : (struct arg){0};
    event.args = &arg;
    event.arg_count = result != 0;
    event.kind = table->kind;
    event.track =
        import_row(nsys->importer, thread->track, event_kind_name(table->kind), table->row);
    if (is_marker(scan_int(scan, CLASS, 0)))
        model_instant(nsys->model, &event);
    else
        import_note_call(nsys->importer,
                         nsys_video_correlation(thread->process, scan_int(scan, CORRELATION, 0)),
                         model_span(nsys->model, &event));
}

static void read_call_table(struct nsys *nsys, const struct call_table *table)
{
    const char *correlation = table->kind == KIND_API    ? "correlationId"
                              : table->starts_video_work ? "?apiId"
                                                         : NULL;
    const char *const columns[] = {"start",        "end",
                                   "globalTid",    table->name_column,
                                   "?returnValue", table->chains ? "?callchainId" : NULL,
                                   "?eventClass",  correlation};
    struct nsys_chains chains = {table->chains};
    struct scan scan = scan_table(nsys->database, table->table, COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event = {0};
        if (!scan_span(&scan, START, &event))
            continue;
        const char *name = string_table_name(nsys->strings, &scan, NAME);
        event.label = model_label(nsys->model, (struct label){name, table->source});
        event.stack = scan_int(&scan, CHAIN, 0) ? nsys_stack(nsys, &chains, &scan, CHAIN) : 0;
        const struct nsys_thread *thread = nsys_thread(nsys, scan_int(&scan, THREAD, 0));
        if (table->kind == KIND_API)
            cupti_add_call(&nsys->cupti, thread->process, thread->track, event,
                           scan_int(&scan, CORRELATION, NO_VALUE), scan_int(&scan, RESULT, 0));
        else
            add_plain_call(nsys, table, &scan, thread, event);
    }
    scan_close(&chains.lookup);
}

void nsys_read_calls(struct nsys *nsys)
{
    for (size_t i = 0; i < COUNT_OF(call_tables); i++)
        read_call_table(nsys, &call_tables[i]);
}
