#include "probe/cuda/activity.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "probe/cuda/cupti.h"
#include "probe/cuda/pc_sampling.h"
#include "probe/os/calls.h"

#define PATIENCE_FOR_FLUSHES (5 * NS_PER_S)
/* By then a capture's work has most likely ended, and captures that follow closely switch nothing.
 */
#define REST_AFTER (2 * NS_PER_S)

enum { BUFFER_SIZE = 1 << 20, SPARE_BUFFERS = 16 };

static uint8_t *_Atomic spare_buffers[SPARE_BUFFERS];
static _Atomic uint64_t enabled_kinds;
static _Atomic bool is_on, expects_managed_memory, watches_unified_memory;
static _Atomic bool is_resting; /* work has no records */
static _Atomic bool is_displaced; /* the buffers are another tool's */
static _Atomic unsigned flushes; /* that are under way */
static pid_t owner; /* in a fork, a flush would hang */

static uint64_t read_clock(void)
{
    return (uint64_t)clock_ns(CLOCK_MONOTONIC_RAW);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    KEEP_ERRNO;
    *buffer = NULL;
    for (size_t i = 0; i < SPARE_BUFFERS && !*buffer; i++)
        *buffer = atomic_exchange(&spare_buffers[i], NULL);
    if (!*buffer)
        *buffer = guest_map(BUFFER_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

/* CUPTI zeroes it. If we promised to, that would also bind any tool that displaces us. */
static void keep_buffer(uint8_t *buffer)
{
    for (size_t i = 0; i < SPARE_BUFFERS; i++)
        if (atomic_compare_exchange_strong(&spare_buffers[i], &(uint8_t *){NULL}, buffer))
            return;
    syscall(SYS_munmap, buffer, BUFFER_SIZE);
}

static const char *name_in(const union cupti_record *record)
{
    switch (record->kind) {
    case CUPTI_ABI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ABI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return record->kernel.name;
    case CUPTI_ABI_ACTIVITY_KIND_CDP_KERNEL:
        return record->child_kernel.name;
    case CUPTI_ABI_ACTIVITY_KIND_DEVICE:
        return record->device.name;
    case CUPTI_ABI_ACTIVITY_KIND_MEMORY2:
        return record->memory.name;
    default:
        return NULL;
    }
}

static void pass_on(const union cupti_record *record, size_t size)
{
    struct {
        struct wire_cuda_activity head;
        char bytes[sizeof *record + WIRE_UNIT];
    } body;
    size = MIN(size, sizeof *record);
    body.head = (struct wire_cuda_activity){size};
    memset(mempcpy(body.bytes, record, size), 0, WIRE_UNIT);
    event_write(&(struct record){
        WIRE_CUDA_ACTIVITY, 0, CHANNEL_CUDA, .name = text_of(name_in(record)), .body = &body,
        .body_size = sizeof body.head + (size + WIRE_UNIT - 1) / WIRE_UNIT * WIRE_UNIT});
}

static void count_dropped(void *context, uint32_t stream)
{
    size_t count = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &count) == 0 && count)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_DROPPED, count, 0);
}

/* A record ends where the next begins, whatever its version. */
static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    KEEP_ERRNO;
    union cupti_record *next = NULL;
    bool has_next = buffer && cupti.ActivityGetNextRecord(buffer, used, &next) == 0;
    while (has_next) {
        const union cupti_record *record = next;
        has_next = cupti.ActivityGetNextRecord(buffer, used, &next) == 0;
        if (record->kind < 64 && (enabled_kinds >> record->kind & 1))
            pass_on(record,
                    (size_t)((has_next ? (uint8_t *)next : buffer + used) - (uint8_t *)record));
    }
    count_dropped(context, stream);
    if (buffer && size == BUFFER_SIZE)
        keep_buffer(buffer);
}

void cuda_activity_flush(void)
{
    flushes++;
    if (is_on && !is_displaced && owner == syscall(SYS_getpid))
        cupti.ActivityFlushAll(0);
    flushes--;
}

/* The timer's flush must be over before CUPTI is torn down, or its buffers change hands. */
static void flush_for_the_last_time(void)
{
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_FOR_FLUSHES;
    while (flushes && clock_ns(CLOCK_MONOTONIC) < deadline)
        syscall(SYS_nanosleep, &(struct timespec){0, NS_PER_MS / 10}, NULL);
    cupti.ActivityFlushAll(CUPTI_ABI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped(NULL, 0);
}

void cuda_activity_give_way(void)
{
    if (is_on && owner == syscall(SYS_getpid) && !atomic_exchange(&is_displaced, true))
        flush_for_the_last_time();
}

/* CUPTI's own timer would deliver only full buffers. */
static void *flush_periodically(void *unused)
{
    syscall(SYS_prctl, PR_SET_NAME, "tutti-flush", 0, 0, 0);
    for (;;) {
        int64_t period = is_on ? (int64_t)settings.numbers[WIRE_CUDA_FLUSH_PERIOD] : 0;
        period = period ? period : NS_PER_S / 10;
        syscall(SYS_nanosleep, &(struct timespec){period / NS_PER_S, period % NS_PER_S}, NULL);
        if (settings.numbers[WIRE_CUDA_FLUSH_PERIOD]) {
            cuda_activity_flush();
            pc_sampling_drain();
        }
    }
    return unused;
}

static void start_flusher(void)
{
    static os_function *create;
    pthread_t thread;
    BLOCK_SIGNALS;
    if ((int)os_next("pthread_create", &create)((word)&thread, 0, (word)flush_periodically, 0, 0,
                                                0))
        event_report_problem(CHANNEL_CUDA, WIRE_CUDA_LIMITED,
                             "device records come only as buffers fill, for want of a thread");
}

bool cuda_activity_prepare(void)
{
    owner = (pid_t)syscall(SYS_getpid);
    cupti.SetThreadIdType(CUPTI_ABI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (!cupti_succeeded(cupti.ActivityRegisterTimestampCallback(read_clock),
                         "device work is not traced"))
        return false;
    if (!cupti_succeeded(cupti.ActivityRegisterCallbacks(give_buffer, take_buffer),
                         "device work is not traced"))
        return false;
    /* Timing events would make streams wait for each other. */
    if (cupti.ActivityEnableCudaEventDeviceTimestamps)
        cupti.ActivityEnableCudaEventDeviceTimestamps(0);
    start_flusher();
    return true;
}

static void enable(bool is_wanted, uint32_t kind, const char *otherwise)
{
    if (!is_wanted)
        return;
    enabled_kinds |= UINT64_C(1) << kind;
    cupti_succeeded(cupti.ActivityEnable(kind), otherwise);
}

#define ENABLE(is_wanted, kind, what) \
    enable(is_wanted, CUPTI_ABI_ACTIVITY_KIND_##kind, what " are not traced")

/* Devices, contexts and streams have a record as they are made, and later only on request. */
static bool enable_with_earlier(bool is_late, uint32_t kind)
{
    enabled_kinds |= UINT64_C(1) << kind;
    return is_late && cupti.ActivityEnableAndDump && cupti.ActivityEnableAndDump(kind) == 0;
}

#define ENABLE_OBJECTS(is_late, kind, what) \
    ENABLE(!enable_with_earlier(is_late, CUPTI_ABI_ACTIVITY_KIND_##kind), kind, what)

void cuda_activity_start(bool is_late)
{
    bool kernels = cuda_wants(WIRE_CUDA_KERNELS), are_serial = cuda_wants(WIRE_CUDA_SERIAL_KERNELS);
    bool tracks_memory = settings.options & WIRE_TRACK_GPU_MEMORY;
    struct wire_cuda_fact start = {cupti.version, read_clock(), WIRE_CUDA_START};
    event_write(&(struct record){WIRE_CUDA_FACT, 0, CHANNEL_CUDA, probe_ticks(), BODY(start),
                                 .is_fact = true});
    enabled_kinds = UINT64_C(1) << CUPTI_ABI_ACTIVITY_KIND_CDP_KERNEL; /* it comes by itself */
    ENABLE(kernels && !are_serial, CONCURRENT_KERNEL, "kernels");
    ENABLE(kernels && are_serial, KERNEL, "kernels");
    ENABLE(kernels && cuda_wants(WIRE_CUDA_WHOLE_GRAPHS), GRAPH_TRACE, "whole graphs");
    ENABLE(cuda_wants(WIRE_CUDA_COPIES), MEMCPY, "copies");
    ENABLE(cuda_wants(WIRE_CUDA_COPIES), MEMCPY2, "copies between devices");
    ENABLE(cuda_wants(WIRE_CUDA_COPIES), MEMSET, "memsets");
    ENABLE_OBJECTS(is_late, DEVICE, "devices' names");
    ENABLE_OBJECTS(is_late, CONTEXT, "contexts");
    ENABLE_OBJECTS(is_late, STREAM, "kinds of stream");
    ENABLE(cuda_wants(WIRE_CUDA_WAITS), SYNCHRONIZATION, "waits");
    ENABLE(cuda_wants(WIRE_CUDA_WAITS), CUDA_EVENT, "events");
    ENABLE(tracks_memory, MEMORY2, "allocations");
    ENABLE(tracks_memory, MEMORY_POOL, "pools");
    ENABLE(cuda_wants(WIRE_CUDA_OVERHEAD), OVERHEAD, "CUPTI's costs");
    watches_unified_memory = false;
    is_on = true;
}

static void switch_work_records(bool wants_them)
{
    static const uint32_t kinds[] = {
        CUPTI_ABI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ABI_ACTIVITY_KIND_KERNEL,
        CUPTI_ABI_ACTIVITY_KIND_GRAPH_TRACE,       CUPTI_ABI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ABI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ABI_ACTIVITY_KIND_MEMSET,
        CUPTI_ABI_ACTIVITY_KIND_SYNCHRONIZATION,   CUPTI_ABI_ACTIVITY_KIND_CUDA_EVENT};
    static _Atomic bool is_switching;
    if (!is_on || is_displaced || owner != syscall(SYS_getpid))
        return;
    while (atomic_exchange(&is_switching, true))
        syscall(SYS_sched_yield);
    for (size_t i = 0; is_resting == wants_them && i < COUNT_OF(kinds); i++)
        if (enabled_kinds >> kinds[i] & 1)
            cupti_succeeded((wants_them ? cupti.ActivityEnable : cupti.ActivityDisable)(kinds[i]),
                            "device work cannot be switched with the capture");
    is_resting = !wants_them;
    is_switching = false;
}

void cuda_activity_follow_gate(void)
{
    static _Atomic int64_t paused_at;
    if (LIKELY(gate_is_open())) {
        if (UNLIKELY(paused_at))
            paused_at = 0;
        if (UNLIKELY(is_resting))
            switch_work_records(true);
    } else if (!is_resting) {
        int64_t now = clock_ns(CLOCK_MONOTONIC), since = paused_at;
        if (!since)
            paused_at = now;
        else if (now - since >= REST_AFTER)
            switch_work_records(false);
    }
}

static void watch_unified_memory(void)
{
#define COUNTER(kind) CUPTI_ABI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##kind
    static const uint32_t kinds[] = {COUNTER(BYTES_TRANSFER_HTOD), COUNTER(BYTES_TRANSFER_DTOH),
                                     COUNTER(BYTES_TRANSFER_DTOD), COUNTER(CPU_PAGE_FAULT_COUNT),
                                     COUNTER(GPU_PAGE_FAULT)};
    enum { TRANSFER_KINDS = 3 };
    struct cupti_unified_config counters[COUNT_OF(kinds)];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (cuda_wants(i < TRANSFER_KINDS ? WIRE_CUDA_MIGRATIONS : WIRE_CUDA_PAGE_FAULTS))
            counters[count++] = (struct cupti_unified_config){
                CUPTI_ABI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kinds[i],
                .enable = 1};
    if (is_on && count && owner == syscall(SYS_getpid) &&
        !atomic_exchange(&watches_unified_memory, true))
        ENABLE(cupti_succeeded(cupti.ActivityConfigureUnifiedMemoryCounter(counters, count),
                               "moves of unified memory are not traced"),
               UNIFIED_MEMORY_COUNTER, "moves of unified memory");
}

void cuda_activity_expect_managed_memory(bool has_context)
{
    expects_managed_memory = true;
    if (has_context)
        watch_unified_memory();
}

void cuda_activity_note_context(void)
{
    if (expects_managed_memory)
        watch_unified_memory();
}

void cuda_activity_stop(bool may_resume)
{
    if (owner != syscall(SYS_getpid) || !atomic_exchange(&is_on, false))
        return;
    for (uint32_t kind = 0; may_resume && !is_displaced && kind < 64; kind++)
        if ((enabled_kinds >> kind & 1) && kind != CUPTI_ABI_ACTIVITY_KIND_CDP_KERNEL)
            cupti.ActivityDisable(kind);
    if (!is_displaced)
        flush_for_the_last_time();
    cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_END, 0, 0);
}
