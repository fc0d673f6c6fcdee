/* What the programs of this folder need of Vulkan. Any failure ends the program. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define CHECK(call) \
    do { \
        VkResult checked = (call); \
        if (checked < 0) { \
            fprintf(stderr, "%s gave %d\n", #call, checked); \
            exit(1); \
        } \
    } while (0)

#define FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define LOAD_STAGES (VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT)

enum { SIDE = 64 };

struct engine {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands;
    VkFence fence;
    VkRenderPass pass;
    VkPipelineLayout layout;
    VkDescriptorSet particles;
};

extern struct engine engine;

/* The device's extensions end in a NULL. Images leave the render pass in that layout. */
void engine_start(const char *const *extensions, void *features, VkImageLayout final_layout);
VkDeviceMemory engine_allocate(VkDeviceSize size);
VkFramebuffer engine_target(VkImage image);
VkFramebuffer engine_offscreen_target(void);
void engine_name(VkPipeline pipeline, const char *name);

/* The code is never freed. */
VkShaderModuleCreateInfo shader_code(const char *path);
VkPipelineShaderStageCreateInfo shader_stage(VkShaderStageFlagBits stage, const char *path);
VkPipeline compute_pipeline(VkPipelineShaderStageCreateInfo stage, uint32_t width);
/* All but the stages. */
VkGraphicsPipelineCreateInfo graphics_state(void);
VkPipeline graphics_pipeline(const char *vertex_path, const char *fragment_path);

void commands_begin(void);
void commands_draw(VkFramebuffer target, const VkPipeline *pipelines, size_t count,
                   uint32_t rounds);
void commands_dispatch(VkPipeline pipeline, uint32_t groups, uint32_t rounds);
/* Either semaphore may be VK_NULL_HANDLE. */
void commands_submit(VkSemaphore wait, VkSemaphore signal);
void commands_await(void);
