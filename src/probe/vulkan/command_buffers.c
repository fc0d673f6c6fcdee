/* The lives of the program's command pools and buffers. */
#include "probe/vulkan/chain.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/recording.h"
#include "probe/vulkan/timing.h"

/* The program lets only one thread at a time use a pool or its buffers. */
struct command_pool {
    struct vulkan_device *device;
    bool is_timed, is_by_host;
    struct recording *recordings;
};

static struct lock lock;
static struct handle_map recordings_by_handle;
/* A recording is never freed, so a thread may keep its last one, and need only check its handle. */
static struct recording *spare_recordings;
static GUEST_THREAD_LOCAL struct recording *last_recording;

static NOINLINE struct recording *look_up(VkCommandBuffer buffer)
{
    HOLD(&lock);
    return (struct recording *)handle_map_get(&recordings_by_handle, (uint64_t)buffer);
}

struct recording *recording_of(VkCommandBuffer buffer)
{
    struct recording *last = last_recording;
    if (LIKELY(last && atomic_load_explicit(&last->handle, memory_order_relaxed) == buffer))
        return last;
    return last_recording = look_up(buffer);
}

static struct command_pool *pool_of(struct vulkan_device *device, VkCommandPool handle)
{
    return (struct command_pool *)objects_get(device, VK_OBJECT_TYPE_COMMAND_POOL,
                                              (uint64_t)handle);
}

static void clear(struct recording *recording)
{
    if (recording->now.is_by_host)
        results_collect(recording->device); /* while its queries are still its own */
    if (recording->chunks.count)
        queries_give_back(recording->device, recording->chunks.items, recording->chunks.count);
    recording->steps.count = recording->chunks.count = recording->labels.count = 0;
    recording->now = (struct recording_state){0};
    recording->last_queue = NULL;
}

static bool add_recording(struct command_pool *pool, VkCommandBuffer buffer, bool is_secondary)
{
    HOLD(&lock);
    if (!spare_recordings && !(spare_recordings = heap_take(1, sizeof *spare_recordings)))
        return false;
    struct recording *recording = spare_recordings;
    if (!handle_map_put(&recordings_by_handle, (uint64_t)buffer, (uint64_t)recording))
        return false;
    spare_recordings = recording->next;
    recording->device = pool->device;
    recording->pool = pool;
    recording->is_secondary = is_secondary;
    recording->link = &pool->recordings;
    if ((recording->next = pool->recordings))
        recording->next->link = &recording->next;
    pool->recordings = recording;
    recording->handle = buffer;
    return true;
}

static void remove_recording(struct recording *recording)
{
    clear(recording);
    objects_forget(recording->device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)recording->handle);
    if ((*recording->link = recording->next))
        recording->next->link = recording->link;
    HOLD(&lock);
    handle_map_remove(&recordings_by_handle, (uint64_t)recording->handle);
    recording->handle = NULL;
    recording->next = spare_recordings;
    spare_recordings = recording;
}

static void remove_pool(struct command_pool *pool)
{
    while (pool && pool->recordings)
        remove_recording(pool->recordings);
    heap_give_back(pool);
}

static struct command_pool *any_pool_of(const struct vulkan_device *device)
{
    HOLD(&lock);
    for (size_t i = 0; i < recordings_by_handle.capacity; i++) {
        const struct recording *recording = (void *)recordings_by_handle.slots[i].value;
        if (recording && recording->device == device)
            return recording->pool;
    }
    return NULL;
}

void recordings_end(struct vulkan_device *device)
{
    for (struct command_pool *left; (left = any_pool_of(device));)
        remove_pool(left);
}

VULKAN_OVERRIDE(VkResult, vkCreateCommandPool, VkDevice handle, const VkCommandPoolCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkCommandPool *created)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    VkResult result = traced_vkCreateCommandPool(handle, info, allocator, created);
    struct command_pool *pool = result == VK_SUCCESS ? heap_take(1, sizeof *pool) : NULL;
    if (!pool)
        return result;
    bool is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
    if (is_protected)
        vulkan_report(WIRE_VULKAN_UNTIMED_WORK, "that of protected command buffers");
    *pool = (struct command_pool){device,
                                  !is_protected && !timing_obstacle(device, info->queueFamilyIndex),
                                  timing_is_by_host(device, info->queueFamilyIndex)};
    objects_note(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)*created, (uint64_t)pool);
    return result;
}

VULKAN_OVERRIDE(void, vkDestroyCommandPool, VkDevice device, VkCommandPool handle,
                const VkAllocationCallbacks *allocator)
{
    remove_pool(pool_of(vulkan_device_of(device), handle));
    traced_vkDestroyCommandPool(device, handle, allocator);
}

VULKAN_OVERRIDE(VkResult, vkResetCommandPool, VkDevice device, VkCommandPool handle,
                VkCommandPoolResetFlags flags)
{
    const struct command_pool *pool = pool_of(vulkan_device_of(device), handle);
    for (struct recording *each = pool ? pool->recordings : NULL; each; each = each->next)
        clear(each);
    return traced_vkResetCommandPool(device, handle, flags);
}

VULKAN_OVERRIDE(VkResult, vkAllocateCommandBuffers, VkDevice device,
                const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers)
{
    VkResult result = traced_vkAllocateCommandBuffers(device, info, buffers);
    struct command_pool *pool = pool_of(vulkan_device_of(device), info->commandPool);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
        if (!pool ||
            !add_recording(pool, buffers[i], info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY))
            vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory to follow a command buffer");
    return result;
}

VULKAN_OVERRIDE(void, vkFreeCommandBuffers, VkDevice device, VkCommandPool pool, uint32_t count,
                const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++) {
        struct recording *recording = look_up(buffers[i]);
        if (recording)
            remove_recording(recording);
    }
    traced_vkFreeCommandBuffers(device, pool, count, buffers);
}

VULKAN_OVERRIDE(VkResult, vkResetCommandBuffer, VkCommandBuffer buffer,
                VkCommandBufferResetFlags flags)
{
    struct recording *recording = recording_of(buffer);
    if (recording)
        clear(recording);
    return traced_vkResetCommandBuffer(buffer, flags);
}

static void inherit(struct recording *recording, const VkCommandBufferBeginInfo *info)
{
    const VkCommandBufferInheritanceInfo *inherited = info->pInheritanceInfo;
    struct recording_state *now = &recording->now;
    /* It may run twice within one primary, with no chance to save its first times. */
    now->is_timed &= !now->is_simultaneous;
    now->counts_for_itself = inherited && inherited->pipelineStatistics;
    now->is_in_pass = info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if (!now->is_in_pass || !inherited)
        return;
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(inherited->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    now->views = inherited->renderPass
                     ? objects_views(recording->device, inherited->renderPass, inherited->subpass)
                     : views_of_mask(rendering ? rendering->viewMask : 0);
}

VULKAN_OVERRIDE(VkResult, vkBeginCommandBuffer, VkCommandBuffer buffer,
                const VkCommandBufferBeginInfo *info)
{
    struct recording *recording = recording_of(buffer);
    if (recording) {
        clear(recording);
        recording->now.is_timed = recording->pool->is_timed;
        recording->now.is_simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        recording->now.is_by_host = recording->pool->is_by_host;
        if (recording->is_secondary)
            inherit(recording, info);
        if (recording->now.is_timed && recording->now.is_by_host &&
            recording->now.is_simultaneous) {
            recording->now.is_timed = false;
            vulkan_report(WIRE_VULKAN_UNTIMED_WORK,
                          "that for simultaneous use on a queue for transfers only");
        }
    }
    return traced_vkBeginCommandBuffer(buffer, info);
}

VULKAN_OVERRIDE(VkResult, vkEndCommandBuffer, VkCommandBuffer buffer)
{
    struct recording *recording = recording_of(buffer);
    if (recording)
        recording_end_run(recording);
    return traced_vkEndCommandBuffer(buffer);
}
