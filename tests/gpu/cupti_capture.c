/* A CUDA_INJECTION64_PATH library that writes down all that CUPTI tells it, for replay. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture_callbacks.h"
#include "capture_log.h"

enum { BUFFER_BYTES = 1 << 20, STARVED_BYTES = 4096 };

/* What CAPTURE_OPTIONS can name; tests/fixtures/cupti/README.md explains each. */
struct options {
    bool graph_trace, serial, unified, unified_early, event_times, forced_flush, starve;
    bool no_callbacks, no_api_records, no_device_records, quiet;
    bool flush_in_child, cuda_at_start, cuda_in_callback;
};

static struct options options;
static pid_t first_process;
static atomic_bool exiting;
static _Thread_local volatile uint64_t last_call_time;

static bool has_option(const char *name)
{
    const char *list = getenv("CAPTURE_OPTIONS");
    size_t size = strlen(name);
    for (const char *at = list; at && (at = strstr(at, name)); at += size)
        if ((at == list || at[-1] == ',') && (!at[size] || at[size] == ','))
            return true;
    return false;
}

static void read_options(void)
{
#define OPTION(name) .name = has_option(#name)
    options = (struct options){
        OPTION(graph_trace),    OPTION(serial),
        OPTION(unified),        OPTION(unified_early),
        OPTION(event_times),    OPTION(forced_flush),
        OPTION(starve),         OPTION(no_callbacks),
        OPTION(no_api_records), OPTION(no_device_records),
        OPTION(quiet),          OPTION(flush_in_child),
        OPTION(cuda_at_start),  OPTION(cuda_in_callback),
    };
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    static atomic_int requests;
    *size = !options.starve ? BUFFER_BYTES : requests++ < 4 ? STARVED_BYTES : 0;
    *buffer = *size ? calloc(1, *size) : NULL;
    *most_records = 0;
    log_frame("request", NULL, 0, "address=%" PRIuPTR "\tcapacity=%zu", (uintptr_t)*buffer, *size);
}

/* Logs what the record points to, and blanks what identifies the card. */
static void prepare_record(CUpti_Activity *record)
{
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        log_string(((CUpti_ActivityKernel9 *)record)->name);
        break;
    case CUPTI_ACTIVITY_KIND_CDP_KERNEL:
        log_string(((CUpti_ActivityCdpKernel *)record)->name);
        break;
    case CUPTI_ACTIVITY_KIND_NAME:
        log_string(((CUpti_ActivityName *)record)->name);
        break;
    case CUPTI_ACTIVITY_KIND_MARKER:
        log_string(((CUpti_ActivityMarker2 *)record)->name);
        log_string(((CUpti_ActivityMarker2 *)record)->domain);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        log_string(((CUpti_ActivityMemory4 *)record)->name);
        log_string(((CUpti_ActivityMemory4 *)record)->source);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
        CUpti_ActivityOverhead3 *overhead = (void *)record;
        if (overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL)
            log_pointee(overhead->overheadData,
                        sizeof(CUpti_ActivityOverheadCommandBufferFullData));
        break;
    }
    case CUPTI_ACTIVITY_KIND_DEVICE: {
        CUpti_ActivityDevice5 *device = (void *)record;
        log_string(device->name);
        device->uuid = device->migUuid = (CUuuid){0};
        break;
    }
    default:
        break;
    }
}

static void log_dropped(CUcontext context, uint32_t stream)
{
    size_t count = 0;
    CUptiResult result = cuptiActivityGetNumDroppedRecords(context, stream, &count);
    log_frame("dropped", NULL, 0, "count=%zu\tresult=%d", count, result);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t capacity,
                        size_t used)
{
    CUpti_Activity *record = NULL;
    CUptiResult end;
    size_t count = 0;
    for (; !(end = cuptiActivityGetNextRecord(buffer, used, &record)); count++)
        if (!options.quiet)
            prepare_record(record);
    log_frame("buffer", buffer, options.quiet ? 0 : used,
              "address=%" PRIuPTR "\tcontext=%" PRIuPTR
              "\tstream_id=%u\tcapacity=%zu\trecords=%zu\tend=%d",
              (uintptr_t)buffer, (uintptr_t)context, stream, capacity, count, end);
    log_dropped(context, stream);
    free(buffer);
}

static void flush(const char *reason, bool forced)
{
    uint64_t start = now();
    CUptiResult result = cuptiActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    log_frame("flush", NULL, 0, "reason=%s\tforced=%d\tstart=%" PRIu64 "\tresult=%d", reason,
              forced, start, result);
}

static void *flush_periodically(void *unused)
{
    while (usleep(100000), !exiting)
        flush("timer", options.forced_flush);
    return unused;
}

static void flush_at_exit(void)
{
    if (getpid() != first_process && !options.flush_in_child)
        return;
    exiting = true;
    flush("exit", true);
    log_dropped(NULL, 0);
}

#define ENABLE(kind) \
    log_frame("result", NULL, 0, "call=cuptiActivityEnable(%s)\tresult=%d", #kind, \
              cuptiActivityEnable(CUPTI_ACTIVITY_KIND_##kind))

static void enable_unified_memory(void)
{
    enum { COUNT = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT - 1 };
    CUpti_ActivityUnifiedMemoryCounterConfig counters[COUNT];
    for (int i = 0; i < COUNT; i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, i + 1, .enable = 1};
    LOG_RESULT(cuptiActivityConfigureUnifiedMemoryCounter(counters, COUNT));
    ENABLE(UNIFIED_MEMORY_COUNTER);
}

/* Shows what the driver does with a call from where a tool is told to make none. */
static void call_driver(const char *place)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    CUresult (*count_devices)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    int count;
    if (count_devices)
        log_frame("result", NULL, 0, "call=cuDeviceGetCount %s\tresult=%d", place,
                  count_devices(&count));
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data)
{
    static atomic_bool had_context;
    (void)unused;
    if (options.quiet) {
        last_call_time = now();
        return;
    }
    log_callback(domain, id, data);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        if (options.unified && !atomic_exchange(&had_context, true))
            enable_unified_memory();
        if (options.cuda_in_callback)
            call_driver("at context creation");
    }
    if (domain != CUPTI_CB_DOMAIN_RUNTIME_API ||
        ((const CUpti_CallbackData *)data)->callbackSite != CUPTI_API_ENTER)
        return;
    if (id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020)
        flush("reset", false);
    if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000 && options.cuda_in_callback)
        call_driver("at a launch");
}

static void subscribe(void)
{
    CUpti_SubscriberHandle subscriber = NULL;
    LOG_RESULT(cuptiSubscribe(&subscriber, on_callback, NULL));
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_STATE));
    if (options.no_callbacks)
        return;
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API));
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE));
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_SYNCHRONIZE));
    LOG_RESULT(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_NVTX));
}

static void enable_device_records(void)
{
    if (options.serial)
        ENABLE(KERNEL);
    else
        ENABLE(CONCURRENT_KERNEL);
    if (options.graph_trace)
        ENABLE(GRAPH_TRACE);
    if (options.event_times)
        LOG_RESULT(cuptiActivityEnableCudaEventDeviceTimestamps(1));
    if (options.unified_early)
        enable_unified_memory();
    ENABLE(MEMCPY);
    ENABLE(MEMCPY2);
    ENABLE(MEMSET);
    ENABLE(INTERNAL_LAUNCH_API);
    ENABLE(DEVICE);
    ENABLE(CONTEXT);
    ENABLE(STREAM);
    ENABLE(SYNCHRONIZATION);
    ENABLE(CUDA_EVENT);
    ENABLE(MEMORY2);
    ENABLE(MEMORY_POOL);
    ENABLE(OVERHEAD);
    ENABLE(NAME);
    ENABLE(MARKER);
}

int InitializeInjection(void)
{
    if (first_process || !log_open(getenv("CAPTURE_LOG")))
        return 1;
    first_process = getpid();
    read_options();
    uint32_t version = 0;
    cuptiGetVersion(&version);
    const char *list = getenv("CAPTURE_OPTIONS");
    log_frame("start", NULL, 0, "pid=%d\tcupti=%u\toptions=%s", first_process, version,
              list ? list : "");
    if (options.cuda_at_start)
        call_driver("at start");

    subscribe();
    LOG_RESULT(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
    LOG_RESULT(cuptiActivityRegisterTimestampCallback(now));
    LOG_RESULT(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
    if (!options.no_device_records)
        enable_device_records();
    if (!options.no_api_records) {
        ENABLE(RUNTIME);
        ENABLE(DRIVER);
    }
    pthread_t flusher;
    LOG_RESULT(pthread_create(&flusher, NULL, flush_periodically, NULL));
    LOG_RESULT(atexit(flush_at_exit));
    return 1;
}
