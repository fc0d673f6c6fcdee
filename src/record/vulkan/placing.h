/* Turns a batch's steps and values into spans and links. Batches must come in their order. */
#pragma once

#include "record/vulkan/state.h"

void placing_place(struct vulkan_queue *queue, struct vulkan_batch *batch);
void placing_finish(struct vulkan_queue *queue);
