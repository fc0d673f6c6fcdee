/* The sizes of the commonest dispatches, copies and fills. */
#include "probe/vulkan/commands.h"
#include "probe/vulkan/objects.h"

/* `describe` fills in `details`. */
#define OVERRIDE_ACTION(name, role, describe, arguments, ...) \
    VULKAN_OVERRIDE(void, name, VkCommandBuffer buffer, __VA_ARGS__) \
    { \
        struct wire_vulkan_step details = {0}; \
        describe; \
        struct recording *recording = action_begin(buffer, role, #name, &details); \
        traced_##name arguments; \
        action_end(recording); \
    }

static void set_grid(struct wire_vulkan_step *details, uint32_t x, uint32_t y, uint32_t z)
{
    details->grid[0] = x;
    details->grid[1] = y;
    details->grid[2] = z;
}

OVERRIDE_ACTION(vkCmdDispatch, ROLE_DISPATCH, set_grid(&details, x, y, z), (buffer, x, y, z),
                uint32_t x, uint32_t y, uint32_t z)

static bool is_in_host(VkCommandBuffer buffer, const void *object)
{
    return objects_get(vulkan_device_of(buffer), VK_OBJECT_TYPE_BUFFER, (uint64_t)object);
}

/* Each end is a buffer or an image. */
static void set_route(struct wire_vulkan_step *details, VkCommandBuffer buffer, const void *from,
                      const void *to)
{
    details->copy.from = (uint64_t)from;
    details->copy.to = (uint64_t)to;
    details->flags = (is_in_host(buffer, from) ? WIRE_STEP_FROM_HOST : 0) |
                     (is_in_host(buffer, to) ? WIRE_STEP_TO_HOST : 0);
}

/* Depth and stencil are copied apart, in sizes that the format does not give. */
static uint64_t image_bytes(VkCommandBuffer buffer, VkImage image, VkExtent3D extent,
                            VkImageSubresourceLayers layers)
{
    if (layers.aspectMask != VK_IMAGE_ASPECT_COLOR_BIT ||
        layers.layerCount == VK_REMAINING_ARRAY_LAYERS)
        return 0;
    return objects_image_bytes(vulkan_device_of(buffer), image,
                               (uint64_t)extent.width * extent.height * extent.depth *
                                   layers.layerCount);
}

#define COPY(from, to, count, regions, region_bytes) \
    set_route(&details, buffer, from, to); \
    for (__typeof__(*(regions)) *region = (regions); region < (regions) + (count); region++) \
    details.copy.bytes += (region_bytes)
#define OF_IMAGE(image) image_bytes(buffer, image, region->imageExtent, region->imageSubresource)
#define OF_IMAGES(image) image_bytes(buffer, image, region->extent, region->srcSubresource)

OVERRIDE_ACTION(vkCmdCopyBuffer, ROLE_COPY, COPY(from, to, count, regions, region->size),
                (buffer, from, to, count, regions), VkBuffer from, VkBuffer to, uint32_t count,
                const VkBufferCopy *regions)
OVERRIDE_ACTION(vkCmdCopyBufferToImage, ROLE_COPY, COPY(from, to, count, regions, OF_IMAGE(to)),
                (buffer, from, to, layout, count, regions), VkBuffer from, VkImage to,
                VkImageLayout layout, uint32_t count, const VkBufferImageCopy *regions)
OVERRIDE_ACTION(vkCmdCopyImageToBuffer, ROLE_COPY, COPY(from, to, count, regions, OF_IMAGE(from)),
                (buffer, from, layout, to, count, regions), VkImage from, VkImageLayout layout,
                VkBuffer to, uint32_t count, const VkBufferImageCopy *regions)
OVERRIDE_ACTION(vkCmdCopyImage, ROLE_COPY, COPY(from, to, count, regions, OF_IMAGES(from)),
                (buffer, from, from_layout, to, to_layout, count, regions), VkImage from,
                VkImageLayout from_layout, VkImage to, VkImageLayout to_layout, uint32_t count,
                const VkImageCopy *regions)

#define OVERRIDE_COPY_2(name, info_type, from, to, region_bytes) \
    OVERRIDE_ACTION(name, ROLE_COPY, \
                    COPY(info->from, info->to, info->regionCount, info->pRegions, region_bytes), \
                    (buffer, info), const info_type *info)
#define OVERRIDE_COPIES_2(name, ...) \
    OVERRIDE_COPY_2(name, __VA_ARGS__) OVERRIDE_COPY_2(name##KHR, __VA_ARGS__)
OVERRIDE_COPIES_2(vkCmdCopyBuffer2, VkCopyBufferInfo2KHR, srcBuffer, dstBuffer, region->size)
OVERRIDE_COPIES_2(vkCmdCopyBufferToImage2, VkCopyBufferToImageInfo2KHR, srcBuffer, dstImage,
                  OF_IMAGE(info->dstImage))
OVERRIDE_COPIES_2(vkCmdCopyImageToBuffer2, VkCopyImageToBufferInfo2KHR, srcImage, dstBuffer,
                  OF_IMAGE(info->srcImage))
OVERRIDE_COPIES_2(vkCmdCopyImage2, VkCopyImageInfo2KHR, srcImage, dstImage,
                  OF_IMAGES(info->srcImage))

static void set_target(struct wire_vulkan_step *details, VkCommandBuffer buffer, VkBuffer to,
                       VkDeviceSize size, unsigned flags)
{
    set_route(details, buffer, NULL, to);
    details->flags |= (uint16_t)flags;
    details->copy.bytes = size == VK_WHOLE_SIZE ? 0 : size;
}

OVERRIDE_ACTION(vkCmdUpdateBuffer, ROLE_COPY,
                set_target(&details, buffer, to, size, WIRE_STEP_FROM_HOST),
                (buffer, to, offset, size, data), VkBuffer to, VkDeviceSize offset,
                VkDeviceSize size, const void *data)
OVERRIDE_ACTION(vkCmdFillBuffer, ROLE_FILL, set_target(&details, buffer, to, size, 0),
                (buffer, to, offset, size, data), VkBuffer to, VkDeviceSize offset,
                VkDeviceSize size, uint32_t data)
