#include "probe/cuda/pc_sampling.h"

#include "probe/cuda/counter_access.h"
#include "probe/cuda/cubins.h"
#include "probe/cuda/pc_sampler.h"

#define PATIENCE_FOR_MODULES NS_PER_S
#define PATIENCE_FOR_ENDS (10 * NS_PER_S)

enum { MOST_CONTEXTS = 64, MOST_RESTARTS = 8 };

static struct slot {
    void *_Atomic context; /* NULL if the slot is free */
    _Atomic bool is_sampled, has_unloaded;
    struct pc_sampler *sampler;
    int restarts;
} slots[MOST_CONTEXTS];

static _Atomic bool is_on, watches_launches, has_failed, is_locked;
static _Atomic uint32_t untold_failure;
static GUEST_THREAD_LOCAL bool has_lock;
static pid_t owner;

static bool is_sampling(void)
{
    return is_on && owner == syscall(SYS_getpid);
}

/* The holder calls CUPTI, and there it may need a lock that the driver holds while it calls us. So
 * nobody waits for ever. */
static bool lock(int64_t patience)
{
    if (has_lock)
        return false;
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience;
    while (atomic_exchange(&is_locked, true)) {
        if (clock_ns(CLOCK_MONOTONIC) >= deadline)
            return false;
        syscall(SYS_nanosleep, &(struct timespec){0, NS_PER_MS / 10}, NULL);
    }
    return has_lock = true;
}

static void unlock(void)
{
    is_locked = has_lock = false;
}

/* While the recording is paused it cannot be told, so it is kept. */
static void tell_failure(void)
{
    uint32_t result = atomic_exchange(&untold_failure, 0);
    struct wire_cuda_fact fact = {result, 0, WIRE_CUDA_SAMPLING_FAILED};
    if (!result)
        return;
    const char *name = result >= WIRE_CUDA_LACKS_SAMPLING ? "" : cupti_error_name(result);
    if (!event_write(
            &(struct record){WIRE_CUDA_FACT, 0, CHANNEL_CUDA, .name = text_of(name), BODY(fact)}))
        untold_failure = result;
}

static void fail(uint32_t result)
{
    if (!atomic_exchange(&has_failed, true))
        untold_failure = result;
    tell_failure();
}

static struct slot *slot_of(const void *context)
{
    for (struct slot *slot = slots; context && slot < slots + MOST_CONTEXTS; slot++)
        if (slot->context == context)
            return slot;
    return NULL;
}

static void start_slot(struct slot *slot)
{
    uint32_t result = slot->sampler ? pc_sampler_start(slot->sampler, slot->context)
                                    : CUPTI_ABI_ERROR_OUT_OF_MEMORY;
    if (result)
        fail(result);
    slot->is_sampled = !result;
}

/* Two threads that come with the same context meet at the same free slot. */
static void add_context(void *context)
{
    for (struct slot *slot = slots; slot < slots + MOST_CONTEXTS; slot++) {
        void *found = NULL;
        if (atomic_compare_exchange_strong(&slot->context, &found, context)) {
            slot->sampler = slot->sampler ? slot->sampler : pc_sampler_create();
            slot->restarts = 0;
            start_slot(slot);
            return;
        }
        if (found == context)
            return;
    }
    fail(CUPTI_ABI_ERROR_OUT_OF_MEMORY);
}

/* After an overflow CUPTI gives no more samples until it has been set up anew. */
static void drain(struct slot *slot, bool is_last)
{
    uint32_t result = slot->is_sampled ? pc_sampler_drain(slot->sampler) : 0;
    bool has_overflowed = result == CUPTI_ABI_ERROR_OUT_OF_MEMORY;
    if (has_overflowed)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_SAMPLES_OVERFLOWED, 0, 0);
    if (!(result || is_last) || !atomic_exchange(&slot->is_sampled, false))
        return;
    pc_sampler_stop(slot->sampler);
    if (has_overflowed && !is_last && slot->restarts++ < MOST_RESTARTS)
        start_slot(slot);
    else if (result && !(has_overflowed && is_last))
        fail(result);
}

static void remove_context(struct slot *slot)
{
    if (lock(PATIENCE_FOR_ENDS)) {
        drain(slot, true);
        slot->context = NULL;
        unlock();
    } else if (atomic_exchange(&slot->is_sampled, false)) {
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_SAMPLES_ABANDONED, 0, 0);
    }
}

static void drain_for_module(struct slot *slot)
{
    if (lock(PATIENCE_FOR_MODULES)) {
        drain(slot, false);
        unlock();
    }
}

void pc_sampling_start(bool is_late)
{
    if (!cuda_wants(WIRE_CUDA_PC_SAMPLES))
        return;
    owner = (pid_t)syscall(SYS_getpid);
    has_failed = false;
    watches_launches = is_late;
    if (!cupti.can_sample)
        fail(WIRE_CUDA_LACKS_SAMPLING);
    else if (cuda_counters_are_denied())
        fail(CUPTI_ABI_ERROR_INSUFFICIENT_PRIVILEGES);
    else
        is_on = true;
}

void pc_sampling_drain(void)
{
    tell_failure();
    if (!is_sampling() || !lock(0))
        return;
    for (struct slot *slot = slots; slot < slots + MOST_CONTEXTS; slot++)
        drain(slot, false);
    unlock();
}

void pc_sampling_stop(void)
{
    if (owner != syscall(SYS_getpid))
        return;
    is_on = watches_launches = false;
    for (struct slot *slot = slots; slot < slots + MOST_CONTEXTS; slot++)
        if (slot->context)
            remove_context(slot);
    tell_failure();
}

/* A module may take the addresses of one that was unloaded, so samples are drained in between. */
void pc_sampling_note_resource(uint32_t event, const struct cupti_resource *resource)
{
    if (!is_sampling())
        return;
    struct slot *slot = slot_of(resource->context);
    if (event == CUPTI_ABI_CBID_RESOURCE_CONTEXT_CREATED && !slot) {
        add_context(resource->context);
    } else if (event == CUPTI_ABI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING && slot) {
        remove_context(slot);
    } else if (event == CUPTI_ABI_CBID_RESOURCE_MODULE_UNLOAD_STARTING && slot) {
        slot->has_unloaded = true;
        drain_for_module(slot);
    } else if (event == CUPTI_ABI_CBID_RESOURCE_MODULE_LOADED) {
        if (slot && atomic_exchange(&slot->has_unloaded, false))
            drain_for_module(slot);
        if (resource->resourceDescriptor)
            cubin_keep(resource->resourceDescriptor);
    }
}

void pc_sampling_note_launch(void *context)
{
    if (UNLIKELY(watches_launches) && context && !slot_of(context) && is_sampling())
        add_context(context);
}
