/* All that timing a device's work needs, and its queues.
 *
 * A command buffer gets timestamps as it is recorded, capture or not, since it may be submitted
 * much later (recording.h). A submit within a capture gets a command buffer of ours at its end
 * (errands.h), which copies them into mapped memory (results.h). So each execution has its own
 * times, and reading them never waits, which vkGetQueryPoolResults does on some drivers. */
#pragma once

#include "probe/vulkan/errands.h"
#include "probe/vulkan/queries.h"
#include "probe/vulkan/results.h"

struct queue {
    VkQueue handle;
    struct vulkan_device *device;
    struct queue *next;
    uint16_t number;
    uint32_t family, index;
    uint32_t epoch; /* of the attachment whose recorder knows it */
    struct execution *first_pending, *last_pending; /* under the lock of the results */

    /* The program lets only one thread at a time use a queue, which guards the rest. */
    bool has_gap; /* a submit was not told */
    uint64_t last_serial;
    struct errands errands;
    LIST(struct recording *) recordings; /* of the batch in hand */
    LIST(VkCommandBufferSubmitInfo) buffers; /* of the submit in hand, ours among them */
    LIST(VkCommandBuffer) buffer_handles;
    LIST(uint32_t) masks;
    LIST(char) infos;
};

struct timing {
    struct timing *next;
    struct vulkan_device *device;
    VkPhysicalDeviceMemoryProperties memory;
    LIST(VkQueueFamilyProperties) families;
    struct queue *_Atomic queues;
    _Atomic int64_t next_clock_reading;
    struct queries queries;
    struct results results;
};

/* The first comes before the device is created. */
void timing_survey(struct vulkan_device *device);
void timing_begin(struct vulkan_device *device);
void timing_end(struct vulkan_device *device);

/* Whether the family is for transfers only. It can write timestamps, but neither reset nor copy
 * them, so the host does both. */
bool timing_is_by_host(const struct vulkan_device *device, uint32_t family);
/* Why the family's work cannot be timed, or NULL if it can. */
const char *timing_obstacle(const struct vulkan_device *device, uint32_t family);
/* NULL if there was no memory for it. */
struct queue *timing_queue(VkQueue handle);
/* If the probe has joined another recording since the queue was last used. */
void timing_reintroduce(struct queue *queue);
/* If the device's clock can be read, and has not been lately. */
void timing_read_clock(struct vulkan_device *device);
