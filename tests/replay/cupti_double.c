#include "cupti_double.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../programs/cases.h"

enum { MOST_IDS = 1024, MOST_CALLBACKS = 64 };

static struct {
    CUpti_CallbackFunc listener;
    bool domains[CUPTI_CB_DOMAIN_SIZE], resources[MOST_CALLBACKS];
    bool kinds[CUPTI_ACTIVITY_KIND_COUNT], has_enabled, has_system_ids, expects_zeros;
    bool counters[CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT], has_counters, has_context;
    CUpti_TimestampCallbackFunc clock;
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    pid_t pid;
} tool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t capacity, used, dropped;
static bool is_held, has_taken_buffer;
static struct {
    const void *handle;
    uint64_t id;
} ids[MOST_IDS];

bool double_has_fault(const char *name)
{
    const char *fault = getenv("CUPTI_DOUBLE");
    return fault && strcmp(fault, name) == 0;
}

void double_inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path)
        return;
    void *library = dlopen(path, RTLD_NOW);
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    MUST(initialize && initialize() == 1);
}

void double_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    tool.has_context |=
        domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED;
    if (tool.domains[domain] || (domain == CUPTI_CB_DOMAIN_RESOURCE && tool.resources[id]))
        tool.listener(NULL, domain, id, data);
}

void double_set_id(const void *handle, uint64_t id)
{
    size_t slot = (uintptr_t)handle / sizeof handle % MOST_IDS;
    ids[slot].handle = handle;
    ids[slot].id = id;
}

size_t double_record_size(CUpti_ActivityKind kind)
{
#define SIZE(kind, type) [CUPTI_ACTIVITY_KIND_##kind] = sizeof(CUpti_Activity##type)
    static const size_t sizes[CUPTI_ACTIVITY_KIND_COUNT] = {
        SIZE(MEMCPY, Memcpy6),
        SIZE(MEMSET, Memset4),
        SIZE(KERNEL, Kernel10),
        SIZE(DRIVER, API),
        SIZE(RUNTIME, API),
        SIZE(DEVICE, Device5),
        SIZE(CONTEXT, Context3),
        SIZE(CONCURRENT_KERNEL, Kernel10),
        SIZE(NAME, Name),
        SIZE(MARKER, Marker2),
        SIZE(OVERHEAD, Overhead3),
        SIZE(CDP_KERNEL, CdpKernel),
        SIZE(MEMCPY2, MemcpyPtoP4),
        SIZE(UNIFIED_MEMORY_COUNTER, UnifiedMemoryCounter3),
        SIZE(CUDA_EVENT, CudaEvent2),
        SIZE(STREAM, Stream),
        SIZE(SYNCHRONIZATION, Synchronization2),
        SIZE(MEMORY2, Memory4),
        SIZE(MEMORY_POOL, MemoryPool3),
        SIZE(GRAPH_TRACE, GraphTrace2)};
    return kind < CUPTI_ACTIVITY_KIND_COUNT ? sizes[kind] : 0;
}

static void deliver_locked(void)
{
    if (buffer)
        tool.complete(NULL, 0, buffer, capacity, used);
    buffer = NULL;
    capacity = used = 0;
}

static bool is_enabled(const CUpti_Activity *record)
{
    const CUpti_ActivityUnifiedMemoryCounter3 *unified = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CDP_KERNEL)
        return tool.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
    return tool.kinds[record->kind] &&
           (record->kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER ||
            tool.counters[unified->counterKind]);
}

void double_add_record(const void *record)
{
    size_t size = double_record_size(((const CUpti_Activity *)record)->kind), most_records;
    MUST(size);
    if (!is_enabled(record))
        return;
    pthread_mutex_lock(&lock);
    if (used + size > capacity) {
        deliver_locked();
        tool.request(&buffer, &capacity, &most_records);
        MUST(buffer && (uintptr_t)buffer % ACTIVITY_RECORD_ALIGNMENT == 0 && capacity >= 64 << 10);
        MUST(!tool.expects_zeros || (!*buffer && memcmp(buffer, buffer + 1, capacity - 1) == 0));
    }
    memcpy(buffer + used, record, size);
    used += size;
    pthread_mutex_unlock(&lock);
}

void double_deliver(void)
{
    pthread_mutex_lock(&lock);
    deliver_locked();
    pthread_mutex_unlock(&lock);
}

void double_drop(size_t count)
{
    __atomic_fetch_add(&dropped, count, __ATOMIC_SEQ_CST);
}

void double_hold_buffers(bool holds)
{
    __atomic_store_n(&is_held, holds, __ATOMIC_SEQ_CST);
}

void double_await_slow_flush(void)
{
    while (!__atomic_load_n(&has_taken_buffer, __ATOMIC_SEQ_CST))
        usleep(1000);
}

uint64_t double_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return tool.clock ? tool.clock() : now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
 */

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = double_has_fault("future")      ? 150000
               : double_has_fault("cuda_11")   ? 17
               : double_has_fault("cuda_12_8") ? 26
               : double_has_fault("cuda_12_1") ? 18
                                               : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_ERROR_NOT_INITIALIZED ? "CUPTI_ERROR_NOT_INITIALIZED"
                                                  : "CUPTI_ERROR_UNKNOWN";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc listener,
                           void *data)
{
    (void)data;
    MUST(!double_has_fault("future") && !double_has_fault("cuda_11"));
    if (tool.listener || double_has_fault("taken"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (double_has_fault("no_driver"))
        return CUPTI_ERROR_NOT_INITIALIZED;
    tool.listener = listener;
    tool.pid = getpid();
    *subscriber = (void *)&tool;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t is_on, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    MUST(subscriber == (void *)&tool && domain < CUPTI_CB_DOMAIN_SIZE && getpid() == tool.pid);
    tool.domains[domain] = is_on;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t is_on, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    MUST(subscriber == (void *)&tool && domain == CUPTI_CB_DOMAIN_RESOURCE &&
         id < CUPTI_CBID_RESOURCE_SIZE);
    tool.resources[id] = is_on;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    MUST(!tool.has_enabled);
    tool.has_system_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

static CUptiResult look_up(const void *handle, void *id, size_t size)
{
    size_t slot = (uintptr_t)handle / sizeof handle % MOST_IDS;
    if (!handle || ids[slot].handle != handle)
        return CUPTI_ERROR_INVALID_PARAMETER;
    memcpy(id, &ids[slot].id, size);
    return CUPTI_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LOOK_UP(function, handle_type, id_type) \
    CUptiResult function(handle_type handle, id_type *id) \
    { \
        return look_up(handle, id, sizeof *id); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
LOOK_UP(cuptiGetContextId, CUcontext, uint32_t)
LOOK_UP(cuptiGetGraphId, CUgraph, uint32_t)
LOOK_UP(cuptiGetGraphExecId, CUgraphExec, uint32_t)
LOOK_UP(cuptiGetGraphNodeId, CUgraphNode, uint64_t)

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t is_per_thread,
                               uint32_t *id)
{
    (void)context;
    (void)is_per_thread;
    return look_up(stream, id, sizeof *id);
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock)
{
    MUST(tool.listener && !tool.has_enabled);
    tool.clock = clock;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    MUST(request && complete);
    tool.request = request;
    tool.complete = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    MUST(attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER && *size == sizeof(uint8_t));
    MUST(!tool.request);
    tool.expects_zeros = *(uint8_t *)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    MUST(tool.request && tool.has_system_ids && double_record_size(kind));
    MUST(kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER || tool.has_counters);
    tool.kinds[kind] = tool.has_enabled = true;
    MUST(!tool.kinds[CUPTI_ACTIVITY_KIND_KERNEL] ||
         !tool.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]);
    return CUPTI_SUCCESS;
}

bool double_wants_kernels(void)
{
    return tool.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    cuptiActivityEnable(kind);
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE)
        double_add_record(
            &(CUpti_ActivityDevice5){.kind = kind, .name = "An earlier GPU", .isCudaVisible = 1});
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    MUST(tool.kinds[kind]);
    tool.kinds[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *counters,
                                           uint32_t count)
{
    MUST(!tool.kinds[CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER]);
    if (!tool.has_context)
        return CUPTI_ERROR_NOT_READY;
    for (uint32_t i = 0; i < count; i++)
        tool.counters[counters[i].kind] = counters[i].enable;
    tool.has_counters = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *bytes, size_t size, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + double_record_size((*record)->kind) : bytes;
    if (next >= bytes + size)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    (void)context;
    (void)stream;
    *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_SEQ_CST);
    return CUPTI_SUCCESS;
}

static void deliver_slowly(void)
{
    pthread_mutex_lock(&lock);
    uint8_t *taken = buffer;
    size_t size = capacity, filled = used;
    buffer = NULL;
    capacity = used = 0;
    pthread_mutex_unlock(&lock);
    if (!taken)
        return;
    __atomic_store_n(&has_taken_buffer, true, __ATOMIC_SEQ_CST);
    usleep(300000);
    tool.complete(NULL, 0, taken, size, filled);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    MUST(getpid() == tool.pid); /* the real one would hang */
    if (double_has_fault("slow_flush"))
        deliver_slowly();
    if ((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) || !__atomic_load_n(&is_held, __ATOMIC_SEQ_CST))
        double_deliver();
    return CUPTI_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
 */
