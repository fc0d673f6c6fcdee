/* A double for a driver with VK_KHR_pipeline_executable_properties, as a layer over one without.
 * It answers only if the feature is on, and gives statistics only for pipelines that asked. */
#include <stdbool.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#define EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME

enum { MOST_EXTENSIONS = 64 };

static PFN_vkGetInstanceProcAddr find_for_instance;
static PFN_vkGetDeviceProcAddr find_for_device;
static PFN_vkEnumerateDeviceExtensionProperties enumerate_below;
static PFN_vkCreateDevice create_device_below;
static bool is_enabled;
static VkPipeline with_statistics;

#define BELOW(instance, name) ((PFN_##name)find_for_instance(instance, #name))

/* The loader's structures all have their function right after the head. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerDeviceCreateInfo *each = chain;
    while (each->sType != type || each->function != VK_LAYER_LINK_INFO)
        each = each->pNext;
    return (void *)each;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkInstance *created)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    find_for_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = BELOW(NULL, vkCreateInstance)(info, allocator, created);
    enumerate_below = BELOW(*created, vkEnumerateDeviceExtensionProperties);
    create_device_below = BELOW(*created, vkCreateDevice);
    return result;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                   uint32_t *count, VkExtensionProperties *all)
{
    uint32_t room = *count;
    VkResult result = enumerate_below(physical, layer, count, all);
    if (all && *count < room)
        all[*count] = (VkExtensionProperties){EXTENSION, 1};
    *count += !all || *count < room;
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    find_for_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const char *others[MOST_EXTENSIONS];
    VkDeviceCreateInfo rest = *info;
    rest.enabledExtensionCount = 0;
    rest.ppEnabledExtensionNames = others;
    for (uint32_t i = 0; i < info->enabledExtensionCount && i < MOST_EXTENSIONS; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], EXTENSION) != 0)
            others[rest.enabledExtensionCount++] = info->ppEnabledExtensionNames[i];
    for (VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *each = (void *)info->pNext; each;
         each = each->pNext)
        if (each->sType ==
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR) {
            is_enabled = each->pipelineExecutableInfo &&
                         rest.enabledExtensionCount < info->enabledExtensionCount;
            each->pipelineExecutableInfo = VK_FALSE;
        }
    return create_device_below(physical, &rest, allocator, device);
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator,
                                       VkPipeline *pipelines)
{
    VkResult result = ((PFN_vkCreateComputePipelines)find_for_device(
        device, "vkCreateComputePipelines"))(device, cache, count, infos, allocator, pipelines);
    with_statistics =
        infos->flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR ? *pipelines : VK_NULL_HANDLE;
    return result;
}

static VkResult GetPipelineExecutablePropertiesKHR(VkDevice device, const VkPipelineInfoKHR *info,
                                                   uint32_t *count,
                                                   VkPipelineExecutablePropertiesKHR *all)
{
    (void)device;
    *count = is_enabled && info->pipeline == with_statistics;
    if (all && *count)
        *all = (VkPipelineExecutablePropertiesKHR){all->sType, NULL, VK_SHADER_STAGE_COMPUTE_BIT,
                                                   "CS",       "",   32};
    return VK_SUCCESS;
}

static VkResult GetPipelineExecutableStatisticsKHR(VkDevice device,
                                                   const VkPipelineExecutableInfoKHR *info,
                                                   uint32_t *count,
                                                   VkPipelineExecutableStatisticKHR *all)
{
    static const VkPipelineExecutableStatisticKHR known[] = {
        {.name = "Register Count",
         .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR,
         .value.u64 = 40},
        {.name = "Occupancy",
         .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR,
         .value.f64 = 0.75},
        {.name = "Balance",
         .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR,
         .value.i64 = -2},
        /* The upper half of a boolean's union is left as it was. */
        {.name = "Spills",
         .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR,
         .value.u64 = 0xff00000001},
    };
    (void)device;
    *count = info->pipeline == with_statistics ? sizeof known / sizeof *known : 0;
    if (all)
        memcpy(all, known, *count * sizeof *known);
    return VK_SUCCESS;
}

#define OFFER(function) \
    if (strcmp(name, "vk" #function) == 0) \
    return (PFN_vkVoidFunction)(function)

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
    OFFER(GetDeviceProcAddr);
    OFFER(CreateComputePipelines);
    OFFER(GetPipelineExecutablePropertiesKHR);
    OFFER(GetPipelineExecutableStatisticsKHR);
    return find_for_device(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char *name)
{
    OFFER(GetInstanceProcAddr);
    OFFER(GetDeviceProcAddr);
    OFFER(CreateInstance);
    OFFER(CreateDevice);
    OFFER(EnumerateDeviceExtensionProperties);
    return find_for_instance ? find_for_instance(handle, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
