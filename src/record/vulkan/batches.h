/* A queue's batches, from their plans until their times have come. */
#pragma once

#include "record/vulkan/state.h"

void batches_record(struct vulkan_queue *queue, const struct parsed *record, struct event_ref call);
void batches_add_values(struct vulkan_queue *queue, const struct parsed *record);
/* Gives up those that are left. */
void batches_finish(struct vulkan_queue *queue);
