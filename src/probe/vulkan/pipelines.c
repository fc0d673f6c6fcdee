#include "probe/vulkan/pipelines.h"

#include "probe/vulkan/pipelines_shaders.h"

/* Its handle is written only when the operation is complete. */
struct deferred_pipeline {
    VkDeferredOperationKHR operation;
    const VkPipeline *handle;
    uint32_t number;
};

static struct handle_map numbers;
static LIST(struct deferred_pipeline) deferred;
static uint32_t last_number;
static struct lock lock;

uint32_t vulkan_pipeline_number(VkPipeline pipeline)
{
    HOLD(&lock);
    return pipeline ? (uint32_t)handle_map_get(&numbers, (uint64_t)pipeline) : 0;
}

uint32_t vulkan_name_pipeline(VkPipeline pipeline, const char *name)
{
    uint32_t number = vulkan_pipeline_number(pipeline);
    if (number && name && *name)
        pipelines_write((struct wire_pipeline){WIRE_PIPELINE_NAMED, number}, name, 0);
    return number;
}

uint32_t pipelines_number(const VkPipeline *handle, VkDeferredOperationKHR operation)
{
    HOLD(&lock);
    last_number++;
    if (operation)
        (void)list_add(&deferred, ((struct deferred_pipeline){operation, handle, last_number}));
    else
        handle_map_put(&numbers, (uint64_t)*handle, last_number);
    return last_number;
}

static void settle_deferred(VkDeferredOperationKHR operation, bool has_handles)
{
    HOLD(&lock);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < deferred.count; i++) {
        struct deferred_pipeline each = deferred.items[i];
        if (each.operation != operation)
            deferred.items[kept++] = each;
        else if (has_handles && *each.handle)
            handle_map_put(&numbers, (uint64_t)*each.handle, each.number);
    }
    deferred.count = kept;
}

VULKAN_OVERRIDE(VkResult, vkDeferredOperationJoinKHR, VkDevice device,
                VkDeferredOperationKHR operation)
{
    VkResult result = traced_vkDeferredOperationJoinKHR(device, operation);
    if (result == VK_SUCCESS)
        settle_deferred(operation, true);
    return result;
}

VULKAN_OVERRIDE(VkResult, vkGetDeferredOperationResultKHR, VkDevice device,
                VkDeferredOperationKHR operation)
{
    VkResult result = traced_vkGetDeferredOperationResultKHR(device, operation);
    if (result != VK_NOT_READY)
        settle_deferred(operation, true);
    return result;
}

VULKAN_OVERRIDE(void, vkDestroyDeferredOperationKHR, VkDevice device,
                VkDeferredOperationKHR operation, const VkAllocationCallbacks *allocator)
{
    settle_deferred(operation, false);
    traced_vkDestroyDeferredOperationKHR(device, operation, allocator);
}

VULKAN_OVERRIDE(void, vkDestroyPipeline, VkDevice device, VkPipeline pipeline,
                const VkAllocationCallbacks *allocator)
{
    if (pipeline) {
        HOLD(&lock);
        handle_map_remove(&numbers, (uint64_t)pipeline);
    }
    traced_vkDestroyPipeline(device, pipeline, allocator);
}
