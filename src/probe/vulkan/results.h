/* The mapped buffer that timestamps and statistics are copied into, and the wait for them. */
#pragma once

#include "probe/vulkan/layer.h"

#define BLOCK_BYTES (WIRE_VULKAN_BLOCK * sizeof(uint64_t))

struct chunk;
struct queue;

/* A batch whose values are awaited. It has a block for each of its chunks, and then one that the
 * device fills with ones when they are all there. */
struct execution {
    struct execution *next;
    uint64_t serial;
    struct chunk *to_read; /* by the host, into the blocks; NULL if the device copies them */
    uint32_t chunk_count;
    uint32_t blocks[];
};

struct results {
    struct lock lock;
    bool was_tried;
    VkBuffer buffer;
    VkDeviceMemory memory;
    char *bytes; /* NULL if there is no buffer */
    uint32_t block_count, blocks_touched;
    LIST(uint32_t) spare;
    _Atomic uint32_t pending_count;
};

/* NULL, and a problem reported, if there is no room. */
struct execution *results_reserve(struct vulkan_device *device, uint64_t serial,
                                  uint32_t chunk_count);
/* Each takes over the execution. */
void results_await(struct queue *queue, struct execution *execution);
void results_cancel(struct queue *queue, struct execution *execution);

/* Writes the values that have come. The second makes no Vulkan call. */
void results_collect(struct vulkan_device *device);
void results_collect_copied(struct vulkan_device *device);
/* The device may be NULL. */
void results_lose_device(struct vulkan_device *device);
void results_end(struct vulkan_device *device);
