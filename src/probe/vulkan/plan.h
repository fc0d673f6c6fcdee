/* Tells the recorder what a batch is about to do. This comes before the driver hears of it, so no
 * record of its end, or of a wait for it, can come first. */
#pragma once

#include "probe/vulkan/timing.h"

/* Gives the batch's serial. */
uint64_t plan_begin(struct queue *queue, uint64_t correlation);
/* Those of a VkSubmitInfo or a VkSubmitInfo2. */
void plan_semaphores(const struct queue *queue, const void *batch);
/* Those of the queue's `recordings`. */
void plan_steps(const struct queue *queue);
void plan_end(const struct queue *queue, uint64_t serial, VkFence fence, bool is_awaited);
