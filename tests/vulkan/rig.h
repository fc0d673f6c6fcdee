/* A Vulkan 1.3 device with a buffer and a compute pipeline, for the cases to work with. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

#include "cases.h"

#define OK(call) MUST((call) == VK_SUCCESS)
#define EXTENSION(name) ((PFN_##name)vkGetInstanceProcAddr(rig.instance, #name))
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

enum { DATA_BYTES = 1 << 20, SCRATCH = 1 << 16 };

struct rig {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue, second_queue; /* which is NULL if there is only one */
    VkCommandPool pool;
    VkBuffer buffer; /* the shader's data, and from SCRATCH on, room for copies */
    VkDeviceMemory memory;
    uint32_t *data;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkShaderStageFlags other_stages; /* that its push constants are for; set before rig_open */
    VkPipelineLayout layout;
    VkPipeline named, unnamed;
};

extern struct rig rig;

/* With pipeline statistics only if asked, so that the layer has to turn them on. */
void rig_open(bool with_statistics);
/* Prints a checksum of the buffer. */
void rig_close(void);

void name_object(VkObjectType type, const void *object, const char *name);
VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags);
VkShaderModule load_shader(const uint32_t *code, size_t size);

/* A primary, unless it inherits. The name may be NULL. */
VkCommandBuffer begin(const char *name, VkCommandBufferUsageFlags flags,
                      const VkCommandBufferInheritanceInfo *inherited);
VkCommandBuffer finish(VkCommandBuffer buffer);
void bind_compute(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t rounds);
void dispatch(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t groups, uint32_t rounds);
void barrier(VkCommandBuffer buffer);
void begin_label(VkCommandBuffer buffer, const char *name);
void end_label(VkCommandBuffer buffer);
VkCommandBuffer lone_dispatch(const char *name, VkCommandBufferUsageFlags flags, uint32_t groups,
                              uint32_t rounds);
/* As one batch, which is then waited for. */
void run(uint32_t count, const VkCommandBuffer *buffers);

void case_passes(char **arguments);
void case_heavy_draw(char **arguments);
void case_dispatch_after_draw(char **arguments);
