/* A device's queries, which command buffers take in chunks. A chunk's values fill one block. */
#pragma once

#include "probe/vulkan/layer.h"

enum query_kind { QUERY_TIMESTAMP, QUERY_DISPATCH, QUERY_DRAW, QUERY_KIND_COUNT };

struct chunk {
    VkQueryPool pool;
    uint32_t first;
    uint32_t further_views; /* a bit for each query that is not the first of its command */
    uint8_t kind, used;
    bool needs_reset; /* at each submit: it was taken where no reset is allowed */
    bool is_borrowed; /* from a secondary command buffer */
};

struct queries {
    struct lock lock;
    LIST(VkQueryPool) pools;
    struct spare_chunks {
        struct chunk *items;
        uint32_t count, capacity;
        uint32_t made;
    } spare[QUERY_KIND_COUNT];
};

static inline uint32_t query_width(enum query_kind kind)
{
    return kind == QUERY_DRAW ? WIRE_VULKAN_DRAW_STATISTIC_COUNT : 1;
}

static inline uint32_t chunk_capacity(enum query_kind kind)
{
    return WIRE_VULKAN_BLOCK / query_width(kind);
}

/* False if the budget is spent, or the driver refuses. */
bool queries_take(struct vulkan_device *device, enum query_kind kind, struct chunk *chunk);
void queries_give_back(struct vulkan_device *device, const struct chunk *chunks, size_t count);
void queries_end(struct vulkan_device *device);
