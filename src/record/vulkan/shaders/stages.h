/* The stages of a pipeline. `stage` is a VkShaderStageFlagBits. */
#pragma once

#include "record/vulkan/shaders/spirv.h"

const char *shader_stage_name(uint32_t stage);
/* The entry point that a stage names, or NULL. */
const struct spirv_entry *shader_stage_entry(const struct spirv *module, uint32_t stage,
                                             const char *name);
