#include "probe/vulkan/recording.h"
#include "probe/vulkan/timing.h"

enum { ERRANDS_PER_FENCE = 32 };

struct errand_pool {
    struct errand_pool *next;
    VkCommandPool handle;
    VkFence fence;
    LIST(VkCommandBuffer) buffers;
    uint32_t used;
};

static void destroy_pool(const struct vulkan_device *device, struct errand_pool *pool)
{
    device->below.vkDestroyCommandPool(device->handle, pool->handle, NULL);
    device->below.vkDestroyFence(device->handle, pool->fence, NULL);
    heap_give_back(pool->buffers.items);
    heap_give_back(pool);
}

static struct errand_pool *create_pool(const struct queue *queue)
{
    const struct vulkan_device *device = queue->device;
    VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    .queueFamilyIndex = queue->family};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    struct errand_pool *pool = heap_take(1, sizeof *pool);
    if (!pool || device->below.vkCreateCommandPool(device->handle, &info, NULL, &pool->handle) !=
                     VK_SUCCESS) {
        heap_give_back(pool);
        return NULL;
    }
    if (device->below.vkCreateFence(device->handle, &fence, NULL, &pool->fence) == VK_SUCCESS)
        return pool;
    pool->fence = VK_NULL_HANDLE;
    destroy_pool(device, pool);
    return NULL;
}

static struct errand_pool *take_pool(struct queue *queue)
{
    const struct vulkan_device *device = queue->device;
    struct errand_pool *oldest = queue->errands.first_waiting;
    if (!oldest || device->below.vkGetFenceStatus(device->handle, oldest->fence) != VK_SUCCESS ||
        device->below.vkResetCommandPool(device->handle, oldest->handle, 0) != VK_SUCCESS ||
        device->below.vkResetFences(device->handle, 1, &oldest->fence) != VK_SUCCESS)
        return create_pool(queue);
    queue->errands.first_waiting = oldest->next;
    oldest->next = NULL;
    oldest->used = 0;
    return oldest;
}

static bool add_buffer(const struct vulkan_device *device, struct errand_pool *pool)
{
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool->handle, .commandBufferCount = 1};
    VkCommandBuffer buffer;
    return device->below.vkAllocateCommandBuffers(device->handle, &info, &buffer) == VK_SUCCESS &&
           device->adopt(device->handle, buffer) == VK_SUCCESS && list_add(&pool->buffers, buffer);
}

static VkCommandBuffer begin_errand(struct queue *queue)
{
    static const VkCommandBufferBeginInfo once = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                  .flags =
                                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!queue->errands.current)
        queue->errands.current = take_pool(queue);
    struct errand_pool *pool = queue->errands.current;
    if (!pool || (pool->used == pool->buffers.count && !add_buffer(queue->device, pool)))
        return NULL;
    VkCommandBuffer buffer = pool->buffers.items[pool->used++];
    return queue->device->below.vkBeginCommandBuffer(buffer, &once) == VK_SUCCESS ? buffer : NULL;
}

static VkCommandBuffer end_errand(const struct queue *queue, VkCommandBuffer buffer)
{
    if (buffer && queue->device->below.vkEndCommandBuffer(buffer) == VK_SUCCESS)
        return buffer;
    vulkan_report(WIRE_VULKAN_NO_RESOURCES, "a command buffer");
    return NULL;
}

VkCommandBuffer errand_to_reset(struct queue *queue, struct stretch stretch)
{
    VkCommandBuffer buffer = begin_errand(queue);
    for (uint32_t i = 0; buffer && i < stretch.count; i++)
        if (stretch.recordings[i])
            list_each(chunk, &stretch.recordings[i]->chunks) if (chunk->needs_reset)
                queue->device->below.vkCmdResetQueryPool(buffer, chunk->pool, chunk->first,
                                                         chunk->used);
    return end_errand(queue, buffer);
}

static void publish_writes(const struct vulkan_device *device, VkCommandBuffer buffer)
{
    VkBufferMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .buffer = device->timing->results.buffer,
        .size = VK_WHOLE_SIZE,
    };
    device->below.vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                       VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                       0, 0, NULL, 1, &barrier, 0, NULL);
}

/* Copies each run of the queries that have a bit in `wanted`. */
static void copy_chunk(const struct vulkan_device *device, VkCommandBuffer buffer,
                       const struct chunk *chunk, uint32_t block, uint32_t wanted,
                       VkQueryResultFlags flags)
{
    VkDeviceSize stride = query_width(chunk->kind) * sizeof(uint64_t);
    for (uint32_t first = 0, end; first < chunk->used; first = end + 1) {
        for (end = first; end < chunk->used && (wanted >> end & 1);)
            end++;
        if (end > first)
            device->below.vkCmdCopyQueryPoolResults(buffer, chunk->pool, chunk->first + first,
                                                    end - first, device->timing->results.buffer,
                                                    block * BLOCK_BYTES + first * stride, stride,
                                                    VK_QUERY_RESULT_64_BIT | flags);
    }
}

/* Of a multiview command's queries only the first is waited for, since validation layers take the
 * others never to be written. Their statistics are copied last, when all have ended. */
static void copy_stretch(const struct vulkan_device *device, VkCommandBuffer buffer,
                         struct stretch stretch, const uint32_t *block, bool is_for_further_views)
{
    for (uint32_t i = 0; i < stretch.count; i++) {
        if (!stretch.recordings[i])
            continue;
        list_each(chunk, &stretch.recordings[i]->chunks)
        {
            if (!is_for_further_views)
                copy_chunk(device, buffer, chunk, *block, ~chunk->further_views,
                           VK_QUERY_RESULT_WAIT_BIT);
            else if (chunk->kind != QUERY_TIMESTAMP)
                copy_chunk(device, buffer, chunk, *block, chunk->further_views,
                           VK_QUERY_RESULT_PARTIAL_BIT);
            block++;
        }
    }
}

VkCommandBuffer errand_to_copy(struct queue *queue, struct stretch stretch,
                               const struct execution *execution, bool is_last)
{
    const struct vulkan_device *device = queue->device;
    VkCommandBuffer buffer = begin_errand(queue);
    if (buffer) {
        copy_stretch(device, buffer, stretch, &execution->blocks[stretch.first_chunk], false);
        copy_stretch(device, buffer, stretch, &execution->blocks[stretch.first_chunk], true);
    }
    if (buffer && is_last) {
        publish_writes(device, buffer);
        device->below.vkCmdFillBuffer(buffer, device->timing->results.buffer,
                                      execution->blocks[execution->chunk_count] * BLOCK_BYTES,
                                      sizeof(uint32_t), UINT32_MAX);
        publish_writes(device, buffer);
    }
    return end_errand(queue, buffer);
}

/* The program's own fences are not ours to watch, and one of ours stands for all before it. */
void errands_after_submit(struct queue *queue)
{
    struct errands *errands = &queue->errands;
    struct errand_pool *pool = errands->current;
    if (!pool || pool->used < ERRANDS_PER_FENCE ||
        queue->device->below.vkQueueSubmit(queue->handle, 0, NULL, pool->fence) != VK_SUCCESS)
        return;
    *(errands->first_waiting ? &errands->last_waiting->next : &errands->first_waiting) = pool;
    errands->last_waiting = pool;
    errands->current = NULL;
}

void errands_end(struct queue *queue)
{
    const struct vulkan_device *device = queue->device;
    for (struct errand_pool *pool = queue->errands.first_waiting, *next; pool; pool = next) {
        next = pool->next;
        /* The program has waited for its own work, which this fence follows closely. */
        if (!device->is_lost)
            device->below.vkWaitForFences(device->handle, 1, &pool->fence, VK_TRUE, NS_PER_S);
        destroy_pool(device, pool);
    }
    if (queue->errands.current)
        destroy_pool(device, queue->errands.current);
}
