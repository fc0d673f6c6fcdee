#include "probe/vulkan/objects.h"

#include "probe/vulkan/chain.h"
#include "probe/vulkan/pipelines.h"

#define IS_NAMED (UINT64_C(1) << 63)

/* A multiview pass's note has a count of views for each of its first subpasses. */
enum { VIEW_BITS = 6, NOTED_SUBPASSES = 10 };

/* Objects of different types may have the same handle. */
static uint64_t key_of(VkObjectType type, uint64_t handle)
{
    return handle ^ (uint64_t)type * 0xc2b2ae3d27d4eb4fU;
}

void objects_note(struct vulkan_device *device, VkObjectType type, uint64_t handle, uint64_t note)
{
    struct objects *objects = device->objects;
    HOLD(&objects->lock);
    uint64_t key = key_of(type, handle);
    handle_map_put(&objects->notes, key, handle_map_get(&objects->notes, key) | note);
}

uint64_t objects_get(struct vulkan_device *device, VkObjectType type, uint64_t handle)
{
    HOLD(&device->objects->lock);
    return handle_map_get(&device->objects->notes, key_of(type, handle)) & ~IS_NAMED;
}

static void write_name(const struct vulkan_device *device, VkObjectType type, uint64_t handle,
                       const char *name)
{
    vulkan_write_fact(
        &(struct wire_vulkan){WIRE_VULKAN_NAME, device->number, .object = {handle, type}}, name, 0);
}

static uint64_t take_note(struct objects *objects, uint64_t key)
{
    HOLD(&objects->lock);
    return handle_map_remove(&objects->notes, key);
}

void objects_forget(struct vulkan_device *device, VkObjectType type, uint64_t handle)
{
    bool is_known_to_recorder = (take_note(device->objects, key_of(type, handle)) & IS_NAMED) ||
                                type == VK_OBJECT_TYPE_SEMAPHORE || type == VK_OBJECT_TYPE_FENCE;
    if (handle && is_known_to_recorder)
        vulkan_write_fact(
            &(struct wire_vulkan){WIRE_VULKAN_GONE, device->number, .object = {handle, type}}, NULL,
            0);
}

static void name_object(VkDevice handle, VkObjectType type, uint64_t object, const char *name)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    if (type == VK_OBJECT_TYPE_PIPELINE)
        object = vulkan_name_pipeline((VkPipeline)object, name);
    else
        objects_note(device, type, object, IS_NAMED);
    write_name(device, type, object, name);
}

VULKAN_OVERRIDE(VkResult, vkSetDebugUtilsObjectNameEXT, VkDevice device,
                const VkDebugUtilsObjectNameInfoEXT *info)
{
    name_object(device, info->objectType, info->objectHandle, info->pObjectName);
    return traced_vkSetDebugUtilsObjectNameEXT(device, info);
}

/* The types of Vulkan 1.0 have the same numbers in both extensions. */
VULKAN_OVERRIDE(VkResult, vkDebugMarkerSetObjectNameEXT, VkDevice device,
                const VkDebugMarkerObjectNameInfoEXT *info)
{
    if (info->objectType <= VK_DEBUG_REPORT_OBJECT_TYPE_COMMAND_POOL_EXT)
        name_object(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return traced_vkDebugMarkerSetObjectNameEXT(device, info);
}

static void note_views(VkDevice device, VkRenderPass pass, uint32_t subpass, uint32_t mask)
{
    if (mask && subpass < NOTED_SUBPASSES)
        objects_note(vulkan_device_of(device), VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass,
                     (uint64_t)views_of_mask(mask) << VIEW_BITS * subpass);
}

uint32_t objects_views(struct vulkan_device *device, VkRenderPass pass, uint32_t subpass)
{
    uint64_t note = objects_get(device, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass);
    if (!note)
        return 1;
    return subpass < NOTED_SUBPASSES ? note >> VIEW_BITS * subpass & ((1 << VIEW_BITS) - 1) : 0;
}

VULKAN_OVERRIDE(VkResult, vkCreateRenderPass, VkDevice device, const VkRenderPassCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    VkResult result = traced_vkCreateRenderPass(device, info, allocator, pass);
    const VkRenderPassMultiviewCreateInfo *multiview =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; result == VK_SUCCESS && multiview && i < multiview->subpassCount; i++)
        note_views(device, *pass, i, multiview->pViewMasks[i]);
    return result;
}

#define OVERRIDE_CREATE_PASS_2(name) \
    VULKAN_OVERRIDE(VkResult, name, VkDevice device, const VkRenderPassCreateInfo2 *info, \
                    const VkAllocationCallbacks *allocator, VkRenderPass *pass) \
    { \
        VkResult result = traced_##name(device, info, allocator, pass); \
        for (uint32_t i = 0; result == VK_SUCCESS && i < info->subpassCount; i++) \
            note_views(device, *pass, i, info->pSubpasses[i].viewMask); \
        return result; \
    }
OVERRIDE_CREATE_PASS_2(vkCreateRenderPass2)
OVERRIDE_CREATE_PASS_2(vkCreateRenderPass2KHR)

/* The bytes of a block of texels << 16 | the texels in it. */
static uint32_t block_of(VkFormat format)
{
#define BLOCK(name, bytes, texels) {name, (bytes) << 16 | (texels)},
    static const struct {
        VkFormat format;
        uint32_t block;
    } known[] = {VULKAN_FORMATS(BLOCK)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].format == format)
            return known[i].block;
    return 0;
}

uint64_t objects_image_bytes(struct vulkan_device *device, VkImage image, uint64_t texels)
{
    uint64_t block = objects_get(device, VK_OBJECT_TYPE_IMAGE, (uint64_t)image);
    return block ? texels * (block >> 16) / (block & UINT16_MAX) : 0;
}

VULKAN_OVERRIDE(VkResult, vkCreateImage, VkDevice device, const VkImageCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkImage *image)
{
    VkResult result = traced_vkCreateImage(device, info, allocator, image);
    if (result == VK_SUCCESS)
        objects_note(vulkan_device_of(device), VK_OBJECT_TYPE_IMAGE, (uint64_t)*image,
                     block_of(info->format));
    return result;
}

VULKAN_OVERRIDE(VkResult, vkCreateQueryPool, VkDevice device, const VkQueryPoolCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    VkResult result = traced_vkCreateQueryPool(device, info, allocator, pool);
    if (result == VK_SUCCESS)
        objects_note(vulkan_device_of(device), VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)*pool,
                     info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS);
    return result;
}
