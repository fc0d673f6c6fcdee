#include "probe/cuda/calls.h"

#include <stdlib.h>

#include "probe/cuda/activity.h"
#include "probe/cuda/pc_sampling.h"
#include "probe/stack.h"

enum { MOST_FUNCTIONS = 2048 };

/* What a function's name tells, with its wire_cuda_role in the low bits. */
enum trait {
    ROLE_BITS = 7,
    IS_KNOWN = 8,
    IS_TRACED = 0x10,
    ASKS_FOR_DEVICE_MEMORY = 0x20, /* these two have the size as their second argument */
    ASKS_FOR_PINNED_MEMORY = 0x40,
    MANAGES_MEMORY = 0x80,
    RESETS_DEVICE = 0x100,
    LAUNCHES_GRAPH = 0x200,
    GIVES_NO_STATUS = 0x400,
    RUNS_KERNELS = 0x800,
    SUBMITS = 0x1000,
    STARTS_CAPTURE = 0x2000,
    STOPS_CAPTURE = 0x4000,
};

static _Atomic uint16_t known_traits[2][MOST_FUNCTIONS];
static const char *blacklist;
static _Atomic unsigned recordings;

/* Only the outermost call is traced: the runtime's own calls of the driver would count twice. */
static GUEST_THREAD_LOCAL struct {
    unsigned depth, recording;
    uint16_t channel, traits;
    bool has_made_node, is_told;
    uint64_t began;
} self;

/* `starts` has them between spaces, without "cuda" or "cu". */
static bool begins_with_any(const char *name, const char *starts)
{
    name += strspn(name, "_");
    name += strncmp(name, "cuda", strlen("cuda")) == 0 ? strlen("cuda") : strnlen(name, 2);
    for (size_t size; (size = strcspn(starts, " ")); starts += size + !!starts[size])
        if (strncmp(name, starts, size) == 0)
            return true;
    return false;
}

static enum wire_cuda_role role_of(const char *name)
{
    if (begins_with_any(name, "LaunchKernel LaunchCooperative LaunchGrid GraphLaunch"))
        return WIRE_CUDA_LAUNCHES;
    if (begins_with_any(name, "Memcpy Memset"))
        return WIRE_CUDA_TRANSFERS;
    if (begins_with_any(name, "EventRecord EventSynchronize StreamWaitEvent StreamSynchronize "
                              "DeviceSynchronize CtxSynchronize ThreadSynchronize"))
        return WIRE_CUDA_ORDERS;
    return begins_with_any(name, "Malloc Free HostAlloc HostRegister HostUnregister MemAlloc "
                                 "MemFree MemHostAlloc MemHostRegister MemHostUnregister MemCreate "
                                 "MemSetAccess MemUnmap ArrayCreate Array3DCreate ArrayDestroy")
               ? WIRE_CUDA_ALLOCATES
               : WIRE_CUDA_NO_ROLE;
}

/* An entry also stands for the function's variants, such as those that end in _v2 or _ptsz. */
static bool is_blacklisted(const char *name)
{
    for (const char *item = blacklist; item && *(item += strspn(item, ", "));) {
        size_t size = strcspn(item, ", ");
        if (strncmp(name, item, size) == 0 && (!name[size] || name[size] == '_'))
            return true;
        item += size;
    }
    return false;
}

static unsigned memory_traits(const char *name)
{
    unsigned managed =
        strstr(name, "allocManaged") || strstr(name, "AllocManaged") ? MANAGES_MEMORY : 0;
    if (begins_with_any(
            name, "MallocHost HostAlloc HostRegister MemAllocHost MemHostAlloc MemHostRegister"))
        return ASKS_FOR_PINNED_MEMORY;
    bool is_shaped = strstr(name, "Array") || strstr(name, "Pitch") || strstr(name, "3D");
    return !is_shaped && begins_with_any(name, "Malloc MemAlloc MemCreate")
               ? ASKS_FOR_DEVICE_MEMORY | managed
               : 0;
}

static uint16_t find_traits(bool is_driver, const char *name)
{
    static const unsigned apis[WIRE_CUDA_ROLE_COUNT] = {WIRE_CUDA_OTHER_API, WIRE_CUDA_KERNEL_API,
                                                        WIRE_CUDA_MEMORY_API, WIRE_CUDA_SYNC_API,
                                                        WIRE_CUDA_MEMORY_API};
    static const unsigned activities[WIRE_CUDA_ROLE_COUNT] = {0, WIRE_CUDA_KERNELS,
                                                              WIRE_CUDA_COPIES, WIRE_CUDA_WAITS};
    enum wire_cuda_role role = role_of(name);
    bool has_records = role == WIRE_CUDA_ALLOCATES ? settings.options & WIRE_TRACK_GPU_MEMORY
                                                   : cuda_wants(activities[role]);
    return (uint16_t)(IS_KNOWN | (has_records ? role : 0) | memory_traits(name) |
                      (cuda_wants(apis[role]) && !is_blacklisted(name) ? IS_TRACED : 0) |
                      (begins_with_any(name, "GetErrorString GetErrorName CreateChannelDesc") &&
                               !is_driver
                           ? GIVES_NO_STATUS
                           : 0) |
                      (role == WIRE_CUDA_LAUNCHES ? RUNS_KERNELS : 0) |
                      (role == WIRE_CUDA_LAUNCHES || role == WIRE_CUDA_TRANSFERS ? SUBMITS : 0) |
                      (begins_with_any(name, "ProfilerStart") ? STARTS_CAPTURE : 0) |
                      (begins_with_any(name, "ProfilerStop") ? STOPS_CAPTURE : 0) |
                      (begins_with_any(name, "GraphLaunch") ? LAUNCHES_GRAPH : 0) |
                      (begins_with_any(name, "DeviceReset") ? RESETS_DEVICE : 0));
}

static uint16_t traits_of(bool is_driver, uint32_t id, const char *name)
{
    _Atomic uint16_t *known = id < MOST_FUNCTIONS ? &known_traits[is_driver][id] : NULL;
    uint16_t traits = known ? atomic_load_explicit(known, memory_order_relaxed) : 0;
    if (UNLIKELY(!traits)) {
        traits = find_traits(is_driver, name);
        if (known)
            *known = traits;
    }
    return traits;
}

void cuda_calls_start(void)
{
    const char *given = getenv(WIRE_CUDA_BLACKLIST_VARIABLE);
    blacklist = given ? guest_copy_text(given, strlen(given)) : NULL;
    for (size_t id = 0; id < MOST_FUNCTIONS; id++)
        known_traits[0][id] = known_traits[1][id] = 0;
    recordings++;
}

static void enter(const struct cupti_callback *call)
{
    enum wire_cuda_role role = self.traits & ROLE_BITS;
    bool is_traced = self.traits & IS_TRACED;
    struct probe_arg correlation = {WIRE_KEY_correlation, WIRE_INT, call->correlationId};
    if (UNLIKELY(self.traits & STARTS_CAPTURE))
        gate_request_start();
    if (self.traits & SUBMITS)
        gate_before_submit();
    cuda_activity_follow_gate();
    if (UNLIKELY(self.traits & RESETS_DEVICE))
        cuda_activity_flush();
    if (UNLIKELY(self.traits & MANAGES_MEMORY))
        cuda_activity_expect_managed_memory(call->context);
    if (self.traits & RUNS_KERNELS)
        pc_sampling_note_launch(call->context);
    if (is_traced && role)
        event_begin(self.channel, text_of(call->functionName), &correlation, 1);
    else if (is_traced)
        event_begin_string_inline(self.channel, call->functionName);
    self.has_made_node = self.is_told = false;
    self.began = is_traced ? stack_before_call(WIRE_STACK_OF_DEVICE_CALL) : 0;
    if (!role)
        return;
    struct wire_cuda_fact fact = {call->correlationId, role, WIRE_CUDA_CALL};
    struct record record = {WIRE_CUDA_FACT, is_traced ? WIRE_IN_CALL : 0, self.channel, BODY(fact)};
    if (role == WIRE_CUDA_ALLOCATES) {
        record.is_fact = true;
        record.name = text_of(call->functionName);
        stack_write(WIRE_STACK_OF_ALLOCATION, self.channel);
    }
    self.is_told = event_write(&record);
}

static void leave(const struct cupti_callback *call)
{
    enum { OUT_OF_MEMORY = 2 }; /* for the runtime and the driver alike */
    enum wire_cuda_role role = self.traits & ROLE_BITS;
    bool has_result = call->functionReturnValue && !(self.traits & GIVES_NO_STATUS);
    int32_t result = has_result ? *(const int32_t *)call->functionReturnValue : 0;
    bool has_span = false;
    stack_after_call(WIRE_STACK_OF_DEVICE_CALL, self.channel, self.began);
    if ((self.traits & IS_TRACED) && (role || result))
        event_end(self.channel, &(struct probe_arg){WIRE_KEY_result, WIRE_INT, (uint64_t)result},
                  result != 0, &has_span);
    else if (self.traits & IS_TRACED)
        event_end_plain(self.channel);

    if (role == WIRE_CUDA_ALLOCATES && result == OUT_OF_MEMORY && call->functionParams &&
        (self.traits & (ASKS_FOR_DEVICE_MEMORY | ASKS_FOR_PINNED_MEMORY)))
        cuda_tell(self.channel, 0,
                  self.traits & ASKS_FOR_PINNED_MEMORY ? WIRE_CUDA_PINNED_REFUSAL
                                                       : WIRE_CUDA_DEVICE_REFUSAL,
                  call->correlationId, ((const uint64_t *)call->functionParams)[1]);
    if (self.is_told && (result || self.has_made_node))
        cuda_tell(self.channel, 0, WIRE_CUDA_NO_WORK, call->correlationId, 0);
    else if (self.is_told && role != WIRE_CUDA_LAUNCHES)
        cuda_tell(self.channel, has_span ? WIRE_HAS_CALL : 0, WIRE_CUDA_RETURN, call->correlationId,
                  0);
    if (self.traits & SUBMITS)
        gate_after_submit();
    if (UNLIKELY(self.traits & STOPS_CAPTURE))
        gate_request_stop();
}

void cuda_call_heard(uint32_t domain, uint32_t id, const struct cupti_callback *call)
{
    bool is_driver = domain == CUPTI_ABI_CB_DOMAIN_DRIVER_API;
    if (UNLIKELY(self.recording != recordings)) { /* the end of a call may have come unheard */
        self.recording = recordings;
        self.depth = 0;
    }
    if (call->callbackSite != CUPTI_ABI_API_ENTER) {
        if (self.depth && !--self.depth) /* else it began before we listened */
            leave(call);
    } else if (!self.depth++) {
        self.channel = is_driver ? CHANNEL_CUDA_DRIVER : CHANNEL_CUDA;
        self.traits = traits_of(is_driver, id, call->functionName);
        enter(call);
    }
}

void cuda_call_makes_node(uint64_t node)
{
    /* A graph's launch may make nodes for the driver's own use, but never in place of work. */
    self.has_made_node = self.depth && !(self.traits & LAUNCHES_GRAPH);
    if (self.depth && (self.traits & ROLE_BITS) && self.has_made_node)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_NODE, node, 0);
}
