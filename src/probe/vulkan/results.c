#include "probe/vulkan/timing.h"

/* Memory that the host caches is much quicker to read. */
static uint32_t choose_memory_type(const VkPhysicalDeviceMemoryProperties *memory, uint32_t allowed)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = memory->memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed)
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        chosen = MIN(chosen, i);
    }
    return chosen;
}

static bool create_buffer(struct vulkan_device *device, struct results *results)
{
    results->block_count = (uint32_t)(settings.numbers[WIRE_VULKAN_BUFFER_BYTES] / BLOCK_BYTES);
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = results->block_count * BLOCK_BYTES,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (!list_reserve(&results->spare, results->block_count) ||
        device->below.vkCreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    results->buffer = buffer;

    VkMemoryRequirements needs;
    device->below.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
    VkMemoryAllocateInfo allocation = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = choose_memory_type(&device->timing->memory, needs.memoryTypeBits)};
    VkDeviceMemory memory;
    if (allocation.memoryTypeIndex == UINT32_MAX ||
        device->below.vkAllocateMemory(device->handle, &allocation, NULL, &memory) != VK_SUCCESS)
        return false;
    results->memory = memory;

    void *bytes;
    if (device->below.vkBindBufferMemory(device->handle, buffer, memory, 0) != VK_SUCCESS ||
        device->below.vkMapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &bytes) !=
            VK_SUCCESS)
        return false;
    results->bytes = bytes;
    return true;
}

static char *block_at(const struct results *results, uint32_t block)
{
    return results->bytes + block * BLOCK_BYTES;
}

struct execution *results_reserve(struct vulkan_device *device, uint64_t serial,
                                  uint32_t chunk_count)
{
    struct results *results = &device->timing->results;
    HOLD(&results->lock);
    if (!results->was_tried)
        create_buffer(device, results);
    results->was_tried = true;
    if (results->bytes &&
        chunk_count >= results->spare.count + results->block_count - results->blocks_touched) {
        vulkan_report(WIRE_VULKAN_BUFFER_FULL, NULL);
        return NULL;
    }
    struct execution *execution =
        results->bytes ? heap_take(1, sizeof *execution + (chunk_count + 1) * sizeof(uint32_t))
                       : NULL;
    if (!execution) {
        vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory for the results");
        return NULL;
    }
    *execution = (struct execution){.serial = serial, .chunk_count = chunk_count};
    for (uint32_t i = 0; i <= chunk_count; i++) {
        execution->blocks[i] = results->spare.count ? results->spare.items[--results->spare.count]
                                                    : results->blocks_touched++;
        memset(block_at(results, execution->blocks[i]), 0, BLOCK_BYTES);
    }
    return execution;
}

static struct wire_vulkan head_for(const struct queue *queue, const struct execution *execution,
                                   unsigned flags)
{
    return (struct wire_vulkan){WIRE_VULKAN_FINISHED, queue->device->number, queue->number,
                                .batch = {execution->serial, .flags = flags}};
}

static void finish(struct queue *queue, struct execution *execution, unsigned flags)
{
    struct results *results = &queue->device->timing->results;
    struct wire_vulkan body = head_for(queue, execution, flags);
    vulkan_write_fact(&body, NULL, 0);
    for (uint32_t i = 0; i <= execution->chunk_count; i++)
        results->spare.items[results->spare.count++] = execution->blocks[i];
    heap_give_back(execution->to_read);
    heap_give_back(execution);
}

void results_cancel(struct queue *queue, struct execution *execution)
{
    HOLD(&queue->device->timing->results.lock);
    finish(queue, execution, WIRE_BATCH_FAILED);
}

void results_await(struct queue *queue, struct execution *execution)
{
    struct results *results = &queue->device->timing->results;
    HOLD(&results->lock);
    execution->next = NULL;
    *(queue->first_pending ? &queue->last_pending->next : &queue->first_pending) = execution;
    queue->last_pending = execution;
    results->pending_count++;
}

static bool read_queries(const struct vulkan_device *device, const struct execution *execution)
{
    for (uint32_t i = execution->chunk_count; i-- > 0;) {
        const struct chunk *chunk = &execution->to_read[i];
        if (device->below.vkGetQueryPoolResults(
                device->handle, chunk->pool, chunk->first, chunk->used, BLOCK_BYTES,
                block_at(&device->timing->results, execution->blocks[i]), sizeof(uint64_t),
                VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
            return false;
    }
    return true;
}

static bool was_copied(const struct results *results, const struct execution *execution)
{
    const char *signal = block_at(results, execution->blocks[execution->chunk_count]);
    /* The device has a barrier between the values and this. */
    return atomic_load_explicit((const _Atomic uint32_t *)signal, memory_order_acquire);
}

static void write_values(const struct queue *queue, const struct execution *execution)
{
    struct wire_vulkan_values body = {head_for(queue, execution, 0)};
    for (uint32_t i = 0; i < execution->chunk_count; i++) {
        body.head.batch.first_value = i * WIRE_VULKAN_BLOCK;
        memcpy(body.values, block_at(&queue->device->timing->results, execution->blocks[i]),
               BLOCK_BYTES);
        event_write(&(struct record){
            .type = WIRE_VULKAN_VALUES, .channel = CHANNEL_VULKAN, .is_fact = true, BODY(body)});
    }
}

static void collect(struct vulkan_device *device, bool may_call)
{
    struct results *results = &device->timing->results;
    if (!results->pending_count)
        return;
    HOLD(&results->lock);
    for (struct queue *queue = device->timing->queues; queue; queue = queue->next)
        for (struct execution *first; (first = queue->first_pending);) {
            bool is_whole = first->to_read ? may_call && read_queries(device, first)
                                           : was_copied(results, first);
            if (!is_whole && !device->is_lost)
                break;
            if (is_whole)
                write_values(queue, first);
            queue->first_pending = first->next;
            results->pending_count--;
            finish(queue, first, is_whole ? 0 : WIRE_BATCH_FAILED);
        }
}

void results_collect(struct vulkan_device *device)
{
    collect(device, !device->is_lost);
}

void results_collect_copied(struct vulkan_device *device)
{
    collect(device, false);
}

void results_lose_device(struct vulkan_device *device)
{
    if (!device || atomic_exchange(&device->is_lost, true))
        return;
    vulkan_report(WIRE_VULKAN_DEVICE_LOST, NULL);
    results_collect(device);
}

void results_end(struct vulkan_device *device)
{
    struct results *results = &device->timing->results;
    results_collect(device);
    for (struct queue *queue = device->timing->queues; queue; queue = queue->next)
        for (struct execution *left = queue->first_pending, *next; left; left = next) {
            next = left->next;
            heap_give_back(left->to_read);
            heap_give_back(left); /* the recorder counts it as unfinished */
        }
    if (results->buffer)
        device->below.vkDestroyBuffer(device->handle, results->buffer, NULL);
    if (results->memory)
        device->below.vkFreeMemory(device->handle, results->memory, NULL);
    heap_give_back(results->spare.items);
}
