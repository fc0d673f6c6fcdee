/* The program's pipelines. */
#pragma once

#include "probe/vulkan/layer.h"

/* From 1, and unique in the process; 0 for one that is not known. */
uint32_t vulkan_pipeline_number(VkPipeline pipeline);
