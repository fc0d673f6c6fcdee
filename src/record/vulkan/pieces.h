/* Stores the pieces of work of a batch that is being placed, with their arguments and links. */
#pragma once

#include "record/vulkan/state.h"

struct placing {
    struct vulkan_queue *queue;
    const struct vulkan_batch *batch;
    struct model *model;
    int64_t offset; /* from the device's nanoseconds to the report's */
    int64_t first_ts;
};

/* A driver that has no time to give leaves the zero that was there. */
static inline bool batch_has_value(const struct vulkan_batch *batch, uint32_t index)
{
    return index < batch->values.count && batch->values.items[index];
}

/* NO_TIME, or never before the queue's latest. */
int64_t pieces_time(const struct placing *placing, uint32_t index);
void pieces_count_loss(const struct placing *placing, bool is_over_budget);

void pieces_add(struct placing *placing, const struct planned_step *step);
/* The queue's open pass, as one piece that ends at the queue's latest time. */
void pieces_add_pass(struct placing *placing, const struct open_scope *scope);
