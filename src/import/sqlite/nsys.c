#include "import/sqlite/nsys.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

static const struct cupti_dialect dialect = {
    .process_column = "globalPid",
    .kernel_name_column = "demangledName",
    .memset_memory_column = "?memKind",
    .event_column = "eventId",
};

static uint64_t thread_key(int64_t pid, int64_t tid)
{
    return (uint64_t)pid << 32 | (uint64_t)tid;
}

static struct nsys_thread *find_thread(struct nsys *nsys, int64_t global_id)
{
    int64_t pid = global_pid(global_id), tid = global_tid(global_id);
    struct nsys_thread *thread = map_get(&nsys->threads, thread_key(pid, tid));
    if (!thread) {
        thread = xmemdup(&(struct nsys_thread){pid, tid}, sizeof *thread);
        map_put(&nsys->threads, thread_key(pid, tid), thread);
    }
    return thread;
}

static void free_thread(void *thread)
{
    free(((struct nsys_thread *)thread)->name);
    free(thread);
}

struct nsys_thread *nsys_thread(struct nsys *nsys, int64_t global_id)
{
    struct nsys_thread *thread = find_thread(nsys, global_id);
    if (LIKELY(thread->track))
        return thread;
    thread->process = import_process(nsys->importer, thread->pid, NULL);
    thread->track = import_thread(nsys->importer, thread->process, thread->tid, thread->name);
    if (thread->has_priority) {
        char *key = xformat("priority.%" PRId64 ".%" PRId64, thread->pid, thread->tid);
        model_set_meta(nsys->model, key, "%" PRId64, thread->priority);
        free(key);
    }
    return thread;
}

void nsys_name_thread(struct nsys *nsys, int64_t global_id, const char *name)
{
    if (name && *name)
        replace_string(&find_thread(nsys, global_id)->name, name);
}

static void read_thread_names(struct nsys *nsys)
{
    enum { THREAD, NAME, PRIORITY };
    static const char *const columns[] = {"globalTid", "nameId", "?priority"};
    struct scan scan = scan_table(nsys->database, "ThreadNames", COLUMNS(columns));
    while (scan_next(&scan)) {
        int64_t global_id = scan_int(&scan, THREAD, 0);
        nsys_name_thread(nsys, global_id, string_table_find(nsys->strings, &scan, NAME));
        struct nsys_thread *thread = find_thread(nsys, global_id);
        thread->has_priority = scan_number(&scan, PRIORITY, &thread->priority);
    }
}

/* The file lists every process of its machine, and older ones list none. */
static void name_processes(struct nsys *nsys)
{
    struct map tracks = {0};
    const struct catalog *catalog = &nsys->model->store->catalog;
    for (uint32_t id = 1; id < catalog->tracks.count; id++) {
        const struct track *track = catalog_track(catalog, id);
        if (strcmp(track->kind, "process") != 0)
            continue;
        map_put(&tracks, (uint64_t)track->pid, (void *)(uintptr_t)id);
        const struct nsys_thread *main =
            map_get(&nsys->threads, thread_key(track->pid, track->pid));
        if (main && main->name)
            model_rename(nsys->model, id, main->name);
    }
    static const char *const columns[] = {"globalPid", "name"};
    struct scan scan = scan_table(nsys->database, "PROCESSES", COLUMNS(columns));
    while (scan_next(&scan)) {
        uintptr_t track = (uintptr_t)map_get(&tracks, (uint64_t)global_pid(scan_int(&scan, 0, 0)));
        const char *name = scan_text(&scan, 1);
        if (track && name && *name)
            model_rename(nsys->model, (uint32_t)track, *name == '/' ? basename(name) : name);
    }
    map_free(&tracks, NULL);
}

/* From a table of names and values. NULL, or text to free. */
static char *read_setting(struct nsys *nsys, const char *table, const char *name)
{
    static const char *const columns[] = {"?name", "?value"};
    char *value = NULL;
    for (struct scan scan = scan_table(nsys->database, table, COLUMNS(columns)); scan_next(&scan);)
        if (scan_text(&scan, 0) && strcmp(scan_text(&scan, 0), name) == 0)
            replace_string(&value, scan_text(&scan, 1));
    return value;
}

static void read_command(struct nsys *nsys)
{
    enum { MOST_ARGUMENTS = 1000 };
    struct buffer command = {0};
    char *word = read_setting(nsys, "META_DATA_CAPTURE", "PROCESS_0:COMMAND");
    for (int index = 0; word; index++) {
        buffer_add_text(&command, index ? " " : "");
        text_add_shell_word(&command, word);
        free(word);
        char name[48];
        snprintf(name, sizeof name, "PROCESS_0:ARGUMENT_%d", index);
        word = index < MOST_ARGUMENTS ? read_setting(nsys, "META_DATA_CAPTURE", name) : NULL;
    }
    if (command.count)
        model_set_meta(nsys->model, "command", "%s", buffer_text(&command));
    vec_free(&command);
}

static void read_session(struct nsys *nsys)
{
    static const struct {
        const char *table, *name, *key;
    } settings[] = {
        {"EXPORT_META_DATA", "EXPORT_PRODUCT_VERSION", "nsys_version"},
        {"META_DATA_EXPORT", "EXPORT_PRODUCT_VERSION", "nsys_version"},
        {"TARGET_INFO_SYSTEM_ENV", "Hostname", "host"},
        {"TARGET_INFO_SYSTEM_ENV", "CpuCores", "cpu_count"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        char *value = read_setting(nsys, settings[i].table, settings[i].name);
        if (value)
            model_set_meta(nsys->model, settings[i].key, "%s", value);
        free(value);
    }
    read_command(nsys);
    static const char *const start[] = {"utcEpochNs"};
    struct scan scan = scan_table(nsys->database, "TARGET_INFO_SESSION_START_TIME", COLUMNS(start));
    while (scan_next(&scan))
        nsys->importer->origin = scan_int(&scan, 0, 0);
    nsys->importer->keeps_origin = true;
}

static void read_ranks(struct nsys *nsys)
{
    static const char *const columns[] = {"globalTid", "rank"};
    const char *host = catalog_meta(&nsys->model->store->catalog, "host");
    struct scan scan = scan_table(nsys->database, "MPI_RANKS", COLUMNS(columns));
    while (scan_next(&scan)) {
        model_set_host(nsys->model, host, scan_int(&scan, 1, NO_VALUE));
        import_process(nsys->importer, global_pid(scan_int(&scan, 0, 0)), NULL);
    }
    model_set_host(nsys->model, host, NO_VALUE);
}

/* Nsight Systems says here when it lost events. */
static void read_warnings(struct nsys *nsys)
{
    enum { WARNING = 2, ERROR = 3, MESSAGE_LIMIT = 100 };
    static const char *const columns[] = {"severity", "text"};
    size_t count = 0;
    struct scan scan = scan_table(nsys->database, "DIAGNOSTIC_EVENT", COLUMNS(columns));
    while (scan_next(&scan)) {
        int64_t severity = scan_int(&scan, 0, 0);
        if ((severity == WARNING || severity == ERROR) && scan_text(&scan, 1))
            model_diagnose(nsys->model, DIAGNOSTIC(NOTE, "nsys", "nsys_warning", .count = 1),
                           "Nsight Systems warned: %.400s",
                           count++ < MESSAGE_LIMIT ? scan_text(&scan, 1) : "of more");
    }
}

void nsys_import(struct database *database)
{
    struct importer *importer = database->importer;
    struct nsys nsys = {importer, importer->model, database, &nsys.cupti.strings,
                        .cupti = {importer, database, &dialect, {database, "StringIds", "id"}}};
    read_session(&nsys);
    read_ranks(&nsys);
    read_warnings(&nsys);
    read_thread_names(&nsys);
    nsys_read_annotations(&nsys); /* first, since it names threads */
    nsys_read_calls(&nsys);
    nsys_read_samples(&nsys);
    nsys_read_scheduling(&nsys);
    cupti_read_kernels(&nsys.cupti, CUPTI_TABLE("KERNEL"));
    cupti_read_copies(&nsys.cupti, CUPTI_TABLE("MEMCPY"));
    cupti_read_memsets(&nsys.cupti);
    cupti_read_graphs(&nsys.cupti);
    cupti_read_waits(&nsys.cupti);
    nsys_read_video(&nsys);
    nsys_read_devices(&nsys);
    name_processes(&nsys);
    map_free(&nsys.threads, free_thread);
    cupti_free(&nsys.cupti);
}
