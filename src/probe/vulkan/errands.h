/* Command buffers of our own, which go before and after the program's in its batches. */
#pragma once

#include "probe/vulkan/layer.h"

struct queue;
struct execution;
struct recording;

/* A pool is used up, and then waits behind a fence until it can be reset. */
struct errands {
    struct errand_pool *current, *first_waiting, *last_waiting;
};

/* Command buffers that follow each other in a batch, with no query in common. */
struct stretch {
    struct recording *const *recordings; /* some may be NULL */
    uint32_t count;
    uint32_t first_chunk; /* among those of the whole batch */
};

/* Both give NULL if the driver refuses. */
VkCommandBuffer errand_to_reset(struct queue *queue, struct stretch stretch);
VkCommandBuffer errand_to_copy(struct queue *queue, struct stretch stretch,
                               const struct execution *execution, bool is_last);

void errands_after_submit(struct queue *queue);
void errands_end(struct queue *queue);
