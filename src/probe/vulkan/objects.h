/* What is remembered of a device's objects until they are destroyed: one number for each. */
#pragma once

#include "probe/vulkan/layer.h"

struct objects {
    struct lock lock;
    struct handle_map notes;
};

/* The note has at most 63 bits. */
void objects_note(struct vulkan_device *device, VkObjectType type, uint64_t handle, uint64_t note);
/* 0 if there is none. */
uint64_t objects_get(struct vulkan_device *device, VkObjectType type, uint64_t handle);
void objects_forget(struct vulkan_device *device, VkObjectType type, uint64_t handle);

/* How many views a subpass draws at once, and so how many queries each of ours takes there.
 * 0 if that is not known. */
uint32_t objects_views(struct vulkan_device *device, VkRenderPass pass, uint32_t subpass);
/* 0 if the image's format is not known, or has planes. */
uint64_t objects_image_bytes(struct vulkan_device *device, VkImage image, uint64_t texels);

static inline uint32_t views_of_mask(uint32_t mask)
{
    return mask ? (uint32_t)__builtin_popcount(mask) : 1;
}
