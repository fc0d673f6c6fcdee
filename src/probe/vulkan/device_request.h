/* The device that the program asks for, with what timing needs added to it. */
#pragma once

#include "probe/vulkan/chain.h"

struct device_request {
    VkDeviceCreateInfo info;
    const struct vulkan_device *device;
    VkPhysicalDeviceFeatures features;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    LIST(const char *) extensions;
    LIST(VkExtensionProperties) offered;
    struct chain_copies copies;
};

/* Notes in the device what it will have. */
void device_request_make(struct device_request *request, struct vulkan_device *device,
                         const VkDeviceCreateInfo *asked);
void device_request_free(struct device_request *request);

/* False if the device does not offer it. */
bool device_request_add_extension(struct device_request *request, const char *name);
/* As chain_change. */
void *device_request_change(struct device_request *request, VkStructureType type);
