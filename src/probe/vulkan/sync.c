#include "probe/vulkan/sync.h"

#include "probe/vulkan/chain.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/timing.h"

struct wire_vulkan sync_point(struct vulkan_device *device, enum wire_vulkan_what what,
                              VkSemaphore semaphore, uint64_t value)
{
    bool is_timeline = objects_get(device, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)semaphore);
    return (struct wire_vulkan){what, device->number,
                                .point = {(uint64_t)semaphore, value,
                                          is_timeline ? WIRE_POINT_TIMELINE : WIRE_POINT_BINARY}};
}

void sync_write_wait(struct wire_vulkan point, bool may_not_block)
{
    point.point.may_not_block = may_not_block;
    if (vulkan_last_call())
        vulkan_write(&point, NULL, vulkan_last_call());
}

static VkResult after_fences(VkDevice handle, VkResult result, uint32_t count,
                             const VkFence *fences, bool may_not_block)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    results_collect(device);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        sync_write_wait(
            (struct wire_vulkan){WIRE_VULKAN_HOST_WAIT, device->number,
                                 .point = {(uint64_t)fences[i], .kind = WIRE_POINT_FENCE}},
            may_not_block);
    return result;
}

VULKAN_OVERRIDE(VkResult, vkWaitForFences, VkDevice device, uint32_t count, const VkFence *fences,
                VkBool32 all, uint64_t timeout)
{
    return after_fences(device, traced_vkWaitForFences(device, count, fences, all, timeout), count,
                        fences, !all && count > 1);
}

VULKAN_OVERRIDE(VkResult, vkGetFenceStatus, VkDevice device, VkFence fence)
{
    return after_fences(device, traced_vkGetFenceStatus(device, fence), 1, &fence, false);
}

/* `queue` is NULL for all of the device's. */
static VkResult after_idling(struct vulkan_device *device, const struct queue *queue,
                             VkResult result)
{
    results_collect(device);
    if (result == VK_SUCCESS)
        sync_write_wait(
            (struct wire_vulkan){WIRE_VULKAN_IDLE, device->number, queue ? queue->number : 0},
            false);
    return result;
}

VULKAN_OVERRIDE(VkResult, vkQueueWaitIdle, VkQueue queue)
{
    return after_idling(vulkan_device_of(queue), timing_queue(queue),
                        traced_vkQueueWaitIdle(queue));
}

VULKAN_OVERRIDE(VkResult, vkDeviceWaitIdle, VkDevice device)
{
    return after_idling(vulkan_device_of(device), NULL, traced_vkDeviceWaitIdle(device));
}

VULKAN_OVERRIDE(VkResult, vkCreateSemaphore, VkDevice handle, const VkSemaphoreCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkSemaphore *semaphore)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    VkResult result = traced_vkCreateSemaphore(handle, info, allocator, semaphore);
    const VkSemaphoreTypeCreateInfo *type =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (result != VK_SUCCESS || !type || type->semaphoreType != VK_SEMAPHORE_TYPE_TIMELINE)
        return result;
    objects_note(device, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)*semaphore, 1);
    struct wire_vulkan first =
        sync_point(device, WIRE_VULKAN_HOST_SIGNAL, *semaphore, type->initialValue);
    vulkan_write_fact(&first, NULL, 0);
    return result;
}

static VkResult after_semaphores(VkDevice handle, VkResult result, const VkSemaphoreWaitInfo *info)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    results_collect(device);
    for (uint32_t i = 0; result == VK_SUCCESS && vulkan_last_call() && i < info->semaphoreCount;
         i++)
        sync_write_wait(
            sync_point(device, WIRE_VULKAN_HOST_WAIT, info->pSemaphores[i], info->pValues[i]),
            (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) && info->semaphoreCount > 1);
    return result;
}

/* Written first, since the work that it frees may end before the call does. */
static VkResult signal_semaphore(const char *name, PFN_vkSignalSemaphore target, VkDevice device,
                                 const VkSemaphoreSignalInfo *info)
{
    uint64_t began = vulkan_call_begin(name);
    struct wire_vulkan point =
        sync_point(vulkan_device_of(device), WIRE_VULKAN_HOST_SIGNAL, info->semaphore, info->value);
    vulkan_write(&point, NULL, WIRE_IN_CALL);
    VkResult result = target(device, info);
    vulkan_call_end(began, result, 0);
    return result;
}

#define OVERRIDE_TIMELINES(wait, signal, read) \
    VULKAN_OVERRIDE(VkResult, wait, VkDevice device, const VkSemaphoreWaitInfo *info, \
                    uint64_t timeout) \
    { \
        return after_semaphores(device, traced_##wait(device, info, timeout), info); \
    } \
    VULKAN_OVERRIDE(VkResult, signal, VkDevice device, const VkSemaphoreSignalInfo *info) \
    { \
        return signal_semaphore(#signal, vulkan_device_of(device)->below.signal, device, info); \
    } \
    VULKAN_OVERRIDE(VkResult, read, VkDevice device, VkSemaphore semaphore, uint64_t *value) \
    { \
        VkSemaphoreWaitInfo as_wait = { \
            .semaphoreCount = 1, .pSemaphores = &semaphore, .pValues = value}; \
        return after_semaphores(device, traced_##read(device, semaphore, value), &as_wait); \
    }
OVERRIDE_TIMELINES(vkWaitSemaphores, vkSignalSemaphore, vkGetSemaphoreCounterValue)
OVERRIDE_TIMELINES(vkWaitSemaphoresKHR, vkSignalSemaphoreKHR, vkGetSemaphoreCounterValueKHR)
