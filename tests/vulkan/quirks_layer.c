/* A layer that makes lavapipe like other devices, in the ways that QUIRKS names. It serves one
 * instance and one device. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static VkDevice device;
static PFN_vkGetInstanceProcAddr instance_below;
static PFN_vkGetDeviceProcAddr device_below;
static VkQueue real_queue;
static void *second_queue[1]; /* room for the loader's pointer */
static int submits;

/* These are found with the instance: later, the loader would answer with the top layer's. */
#define INSTANCE_FUNCTIONS(X) \
    X(vkGetPhysicalDeviceQueueFamilyProperties) \
    X(vkGetPhysicalDeviceMemoryProperties) \
    X(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(vkGetPhysicalDeviceSurfacePresentModesKHR) \
    X(vkCreateDevice)
#define DECLARE(name) static PFN_##name below_##name;
INSTANCE_FUNCTIONS(DECLARE)

#define FIND(name) below_##name = (PFN_##name)instance_below(*made, #name);
#define OF_DEVICE(name) ((PFN_##name)device_below(device, #name))

static bool has(const char *quirk)
{
    const char *quirks = getenv("QUIRKS");
    return quirks && strstr(quirks, quirk);
}

/* The loader's structures for instances and for devices begin alike. */
static void *link_in(const void *chain, VkStructureType type)
{
    const VkLayerDeviceCreateInfo *info = chain;
    while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
        info = info->pNext;
    return (void *)info;
}

static VkResult quirky_vkCreateInstance(const VkInstanceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkInstance *made)
{
    VkLayerInstanceCreateInfo *link =
        link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    instance_below = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)instance_below(NULL, "vkCreateInstance"))(info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    INSTANCE_FUNCTIONS(FIND)
    return result;
}

static VkResult quirky_vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *asked,
                                      const VkAllocationCallbacks *allocator, VkDevice *made)
{
    VkLayerDeviceCreateInfo *link =
        link_in(asked->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    device_below = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkDeviceCreateInfo info = *asked;
    VkDeviceQueueCreateInfo queue = *asked->pQueueCreateInfos;
    queue.queueCount = 1;
    info.pQueueCreateInfos = &queue;
    VkResult result = below_vkCreateDevice(physical, &info, allocator, made);
    device = *made;
    return result;
}

static void quirky_vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical,
                                                            uint32_t *count,
                                                            VkQueueFamilyProperties *families)
{
    below_vkGetPhysicalDeviceQueueFamilyProperties(physical, count, families);
    if (!families)
        return;
    if (has("no_timestamps") || has("narrow_counter"))
        families->timestampValidBits = has("no_timestamps") ? 0 : 36;
    if (has("transfer_only") || has("video_only"))
        families->queueFlags =
            has("video_only") ? VK_QUEUE_VIDEO_DECODE_BIT_KHR : VK_QUEUE_TRANSFER_BIT;
    families->queueCount += has("two_queues");
}

static void quirky_vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                                       VkPhysicalDeviceMemoryProperties *memory)
{
    below_vkGetPhysicalDeviceMemoryProperties(physical, memory);
    if (has("host_memory"))
        memory->memoryTypes[0].propertyFlags &= ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
}

static VkResult quirky_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT(VkPhysicalDevice physical,
                                                                      uint32_t *count,
                                                                      VkTimeDomainEXT *domains)
{
    if (!has("no_clock"))
        return below_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT(physical, count, domains);
    *count = 0;
    return VK_SUCCESS;
}

static VkResult quirky_vkGetPhysicalDeviceSurfacePresentModesKHR(VkPhysicalDevice physical,
                                                                 VkSurfaceKHR surface,
                                                                 uint32_t *count,
                                                                 VkPresentModeKHR *modes)
{
    if (!has("only_fifo") && !has("no_immediate"))
        return below_vkGetPhysicalDeviceSurfacePresentModesKHR(physical, surface, count, modes);
    *count = has("only_fifo") ? 1 : 2;
    for (uint32_t i = 0; modes && i < *count; i++)
        modes[i] = i ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR;
    return VK_SUCCESS;
}

/* The second queue is the first by another handle. */
static void quirky_vkGetDeviceQueue(VkDevice owner, uint32_t family, uint32_t index, VkQueue *queue)
{
    OF_DEVICE(vkGetDeviceQueue)(owner, family, 0, &real_queue);
    second_queue[0] = *(void **)owner;
    *queue = index ? (VkQueue)second_queue : real_queue;
}

static bool is_lost(void)
{
    return has("lost") && submits >= 2;
}

/* A lost device takes its second submit, and never runs it. */
static VkResult quirky_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                     VkFence fence)
{
    (void)queue;
    if (++submits == 2 && (has("lost") || has("refusing")))
        return has("lost") ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return is_lost() ? VK_ERROR_DEVICE_LOST
                     : OF_DEVICE(vkQueueSubmit)(real_queue, count, batches, fence);
}

static VkResult quirky_vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                      VkFence fence)
{
    (void)queue;
    return OF_DEVICE(vkQueueSubmit2)(real_queue, count, batches, fence);
}

static VkResult quirky_vkQueueWaitIdle(VkQueue queue)
{
    (void)queue;
    return is_lost() ? VK_ERROR_DEVICE_LOST : OF_DEVICE(vkQueueWaitIdle)(real_queue);
}

static VkResult quirky_vkCreateQueryPool(VkDevice owner, const VkQueryPoolCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    if (has("no_timestamps") || has("video_only"))
        abort();
    return has("no_pools") ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                           : OF_DEVICE(vkCreateQueryPool)(owner, info, allocator, pool);
}

/* Mesa 22 crashes when a label ends that another command buffer began. */
static void quirky_vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer buffer)
{
    (void)buffer;
}

static PFN_vkVoidFunction quirky_vkGetDeviceProcAddr(VkDevice owner, const char *name);

static PFN_vkVoidFunction find_quirky(const char *name)
{
#define OFFER(function) \
    if (strcmp(name, #function) == 0) \
        return (PFN_vkVoidFunction)quirky_##function;
    OFFER(vkCreateInstance)
    OFFER(vkCreateDevice)
    OFFER(vkGetDeviceProcAddr)
    OFFER(vkGetPhysicalDeviceQueueFamilyProperties)
    OFFER(vkGetPhysicalDeviceMemoryProperties)
    OFFER(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)
    OFFER(vkGetPhysicalDeviceSurfacePresentModesKHR)
    OFFER(vkGetDeviceQueue)
    OFFER(vkQueueSubmit)
    OFFER(vkQueueSubmit2)
    OFFER(vkQueueWaitIdle)
    OFFER(vkCreateQueryPool)
    OFFER(vkCmdEndDebugUtilsLabelEXT)
    if (has("transfer_only") && (strcmp(name, "vkCmdResetQueryPool") == 0 ||
                                 strcmp(name, "vkCmdCopyQueryPoolResults") == 0))
        return abort;
    return NULL;
}

static PFN_vkVoidFunction quirky_vkGetDeviceProcAddr(VkDevice owner, const char *name)
{
    return find_quirky(name) ? find_quirky(name) : device_below(owner, name);
}

static PFN_vkVoidFunction quirky_vkGetInstanceProcAddr(VkInstance owner, const char *name)
{
    return find_quirky(name) ? find_quirky(name) : instance_below(owner, name);
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = quirky_vkGetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = quirky_vkGetDeviceProcAddr;
    return VK_SUCCESS;
}
