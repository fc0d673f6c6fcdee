/* The host's waits and signals. A timeline semaphore has a note of 1. */
#pragma once

#include "probe/vulkan/layer.h"

/* The body of a record about the semaphore. The value counts only for a timeline. */
struct wire_vulkan sync_point(struct vulkan_device *device, enum wire_vulkan_what what,
                              VkSemaphore semaphore, uint64_t value);
/* For the call that this thread has just made. */
void sync_write_wait(struct wire_vulkan point, bool may_not_block);
