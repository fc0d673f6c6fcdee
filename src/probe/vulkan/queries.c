#include "probe/vulkan/timing.h"

enum { POOL_CHUNKS = 32 };

static bool add_pool(struct vulkan_device *device, enum query_kind kind)
{
    static const VkQueryPipelineStatisticFlags statistics[QUERY_KIND_COUNT] = {
        [QUERY_DISPATCH] = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
        [QUERY_DRAW] = VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                       VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                       VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT |
                       VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT};
    struct queries *queries = &device->timing->queries;
    struct spare_chunks *spare = &queries->spare[kind];
    uint64_t allowed =
        MAX(settings.numbers[WIRE_VULKAN_TIMESTAMPS] / WIRE_VULKAN_BLOCK, spare->made);
    uint32_t count =
        kind == QUERY_TIMESTAMP ? (uint32_t)MIN(allowed - spare->made, POOL_CHUNKS) : POOL_CHUNKS;
    if (!count)
        return false;
    VkQueryPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = statistics[kind] ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = count * chunk_capacity(kind),
        .pipelineStatistics = statistics[kind],
    };
    VkQueryPool pool;
    /* With room for all chunks, none is lost when it comes back. */
    if (!list_reserve(&queries->pools, 1) || !list_reserve(spare, spare->made + count) ||
        device->below.vkCreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS) {
        vulkan_report(WIRE_VULKAN_NO_RESOURCES, "a query pool");
        return false;
    }
    queries->pools.items[queries->pools.count++] = pool;
    spare->made += count;
    while (count--)
        spare->items[spare->count++] =
            (struct chunk){pool, count * chunk_capacity(kind), .kind = (uint8_t)kind};
    return true;
}

bool queries_take(struct vulkan_device *device, enum query_kind kind, struct chunk *chunk)
{
    struct queries *queries = &device->timing->queries;
    struct spare_chunks *spare = &queries->spare[kind];
    HOLD(&queries->lock);
    if (!spare->count && !add_pool(device, kind))
        return false;
    *chunk = spare->items[--spare->count];
    return true;
}

void queries_give_back(struct vulkan_device *device, const struct chunk *chunks, size_t count)
{
    struct queries *queries = &device->timing->queries;
    HOLD(&queries->lock);
    for (size_t i = 0; i < count; i++) {
        struct spare_chunks *spare = &queries->spare[chunks[i].kind];
        if (!chunks[i].is_borrowed)
            spare->items[spare->count++] =
                (struct chunk){chunks[i].pool, chunks[i].first, .kind = chunks[i].kind};
    }
}

void queries_end(struct vulkan_device *device)
{
    struct queries *queries = &device->timing->queries;
    list_each(pool, &queries->pools) device->below.vkDestroyQueryPool(device->handle, *pool, NULL);
    heap_give_back(queries->pools.items);
    for (size_t kind = 0; kind < QUERY_KIND_COUNT; kind++)
        heap_give_back(queries->spare[kind].items);
}
