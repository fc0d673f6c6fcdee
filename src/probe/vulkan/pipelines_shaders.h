/* Tells the recorder of shaders' code, and of what the driver made of it. */
#pragma once

#include "probe/vulkan/layer.h"
#include "wire/pipelines.h"

/* The name may be NULL. */
void pipelines_write(struct wire_pipeline body, const char *name, unsigned cause);

void pipelines_tell_stage(uint32_t pipeline, const VkPipelineShaderStageCreateInfo *stage,
                          uint64_t duration);
void pipelines_tell_executables(const struct vulkan_device *device, VkPipeline pipeline,
                                uint32_t number, bool has_statistics);
