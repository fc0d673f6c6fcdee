#include "probe/vulkan/device_request.h"

#include "probe/vulkan/timing.h"

#include "probe/vulkan/pipelines.h"

static void list_offered_extensions(struct device_request *request)
{
    const struct vulkan_device *device = request->device;
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        device->instance->below.vkEnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    if (enumerate(device->physical, NULL, &count, NULL) == VK_SUCCESS &&
        list_reserve(&request->offered, count) &&
        enumerate(device->physical, NULL, &count, request->offered.items) >= VK_SUCCESS)
        request->offered.count = count;
}

bool device_request_add_extension(struct device_request *request, const char *name)
{
    VkDeviceCreateInfo *info = &request->info;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    bool is_offered = false;
    list_each(offered, &request->offered) is_offered |= strcmp(offered->extensionName, name) == 0;
    if (!is_offered || !request->device->instance->has_properties2 ||
        request->extensions.count != info->enabledExtensionCount ||
        !list_add(&request->extensions, name))
        return false;
    info->enabledExtensionCount = request->extensions.count;
    info->ppEnabledExtensionNames = request->extensions.items;
    return true;
}

void *device_request_change(struct device_request *request, VkStructureType type)
{
    return chain_change(&request->info.pNext, type, &request->copies);
}

static bool add_statistics(struct device_request *request)
{
    const struct vulkan_device *device = request->device;
    const VkStructureType features2 = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    VkPhysicalDeviceFeatures offered;
    device->instance->below.vkGetPhysicalDeviceFeatures(device->physical, &offered);
    if (!offered.pipelineStatisticsQuery)
        return false;
    const VkPhysicalDeviceFeatures2 *asked = chain_find(request->info.pNext, features2);
    if (asked) {
        VkPhysicalDeviceFeatures2 *changed = device_request_change(request, features2);
        if (changed)
            changed->features.pipelineStatisticsQuery = VK_TRUE;
        return changed || asked->features.pipelineStatisticsQuery;
    }
    if (request->info.pEnabledFeatures)
        request->features = *request->info.pEnabledFeatures;
    request->features.pipelineStatisticsQuery = VK_TRUE;
    request->info.pEnabledFeatures = &request->features;
    return true;
}

/* Whoever offers the extension has the feature. A chain may name that in one of two ways. */
static bool add_host_reset(struct device_request *request)
{
    const VkStructureType among_all = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    const VkStructureType alone = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
    if (!device_request_add_extension(request, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
        return false;
    if (chain_find(request->info.pNext, among_all)) {
        VkPhysicalDeviceVulkan12Features *all = device_request_change(request, among_all);
        if (all)
            all->hostQueryReset = VK_TRUE;
        return all;
    }
    if (!chain_find(request->info.pNext, alone)) {
        request->host_reset =
            (VkPhysicalDeviceHostQueryResetFeatures){alone, (void *)request->info.pNext};
        request->info.pNext = &request->host_reset;
    }
    VkPhysicalDeviceHostQueryResetFeatures *feature = device_request_change(request, alone);
    if (feature)
        feature->hostQueryReset = VK_TRUE;
    return feature;
}

void device_request_make(struct device_request *request, struct vulkan_device *device,
                         const VkDeviceCreateInfo *asked)
{
    *request = (struct device_request){.info = *asked, .device = device};
    if (list_reserve(&request->extensions, asked->enabledExtensionCount))
        for (uint32_t i = 0; i < asked->enabledExtensionCount; i++)
            request->extensions.items[request->extensions.count++] =
                asked->ppEnabledExtensionNames[i];
    list_offered_extensions(request);

    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(asked->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    device->is_group = group && group->physicalDeviceCount > 1;
    VkPhysicalDeviceProperties properties;
    device->instance->below.vkGetPhysicalDeviceProperties(device->physical, &properties);
    device->is_old_lavapipe = strncmp(properties.deviceName, "llvmpipe", strlen("llvmpipe")) == 0 &&
                              VK_API_VERSION_MAJOR(properties.driverVersion) < 26;
    device->has_clock =
        device_request_add_extension(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
    pipelines_add_to_request(request, device);
    for (uint32_t i = 0; i < asked->queueCreateInfoCount && !device->has_host_reset; i++)
        if (timing_is_by_host(device, asked->pQueueCreateInfos[i].queueFamilyIndex))
            device->has_host_reset = add_host_reset(request);
    if (vulkan_wants(WIRE_VULKAN_EVERY_ACTION) &&
        !(device->has_statistics = add_statistics(request)))
        vulkan_report(WIRE_VULKAN_NO_STATISTICS, "the device's feature cannot be turned on");
}

void device_request_free(struct device_request *request)
{
    chain_free_copies(&request->copies);
    heap_give_back(request->extensions.items);
    heap_give_back(request->offered.items);
}
