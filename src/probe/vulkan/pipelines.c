#include "probe/vulkan/pipelines.h"

static struct handle_map numbers;
static uint32_t last_number;
static struct lock lock;

uint32_t vulkan_pipeline_number(VkPipeline pipeline)
{
    HOLD(&lock);
    return (uint32_t)handle_map_get(&numbers, (uint64_t)pipeline);
}

static void number_pipelines(const VkPipeline *pipelines, uint32_t count)
{
    HOLD(&lock);
    for (uint32_t i = 0; i < count; i++)
        if (pipelines[i])
            handle_map_put(&numbers, (uint64_t)pipelines[i], ++last_number);
}

#define OVERRIDE_CREATION(name, info_type) \
    VULKAN_OVERRIDE(VkResult, name, VkDevice device, VkPipelineCache cache, uint32_t count, \
                    const info_type *infos, const VkAllocationCallbacks *allocator, \
                    VkPipeline *pipelines) \
    { \
        VkResult result = traced_##name(device, cache, count, infos, allocator, pipelines); \
        number_pipelines(pipelines, count); \
        return result; \
    }
OVERRIDE_CREATION(vkCreateGraphicsPipelines, VkGraphicsPipelineCreateInfo)
OVERRIDE_CREATION(vkCreateComputePipelines, VkComputePipelineCreateInfo)

VULKAN_OVERRIDE(void, vkDestroyPipeline, VkDevice device, VkPipeline pipeline,
                const VkAllocationCallbacks *allocator)
{
    {
        HOLD(&lock);
        handle_map_remove(&numbers, (uint64_t)pipeline);
    }
    traced_vkDestroyPipeline(device, pipeline, allocator);
}
