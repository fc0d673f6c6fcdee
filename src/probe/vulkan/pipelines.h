/* The program's pipelines. */
#pragma once

#include "probe/vulkan/device_request.h"

/* From 1, and unique in the process; 0 for one that is not known. */
uint32_t vulkan_pipeline_number(VkPipeline pipeline);
/* Gives a new pipeline its number. With an operation, the handle is read once that is complete. */
uint32_t pipelines_number(const VkPipeline *handle, VkDeferredOperationKHR operation);
/* Gives its number. */
uint32_t vulkan_name_pipeline(VkPipeline pipeline, const char *name);

/* Asks for the extensions that tell how pipelines were compiled. */
void pipelines_add_to_request(struct device_request *request, struct vulkan_device *device);
