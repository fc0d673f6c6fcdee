#include "rig.h"

#include <churn_comp.h>

struct rig rig;

static void open_instance(void)
{
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application, .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &extension};
    OK(vkCreateInstance(&info, NULL, &rig.instance));
    uint32_t count = 1;
    MUST(vkEnumeratePhysicalDevices(rig.instance, &count, &rig.physical) >= VK_SUCCESS && count);
}

/* The chain is constant, so a layer that wrote to it would crash. */
static void open_device(bool with_statistics)
{
    static const VkPhysicalDeviceVulkan11Features v11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .multiview = VK_TRUE};
    static const VkPhysicalDeviceVulkan12Features v12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, (void *)&v11,
        .timelineSemaphore = VK_TRUE};
    static const VkPhysicalDeviceFeatures2 v10[] = {
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, (void *)&v12},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, (void *)&v12,
         .features.pipelineStatisticsQuery = VK_TRUE}};
    VkPhysicalDeviceVulkan13Features v13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, (void *)&v10[with_statistics],
        .synchronization2 = VK_TRUE, .dynamicRendering = VK_TRUE};
    VkQueueFamilyProperties family;
    vkGetPhysicalDeviceQueueFamilyProperties(rig.physical, &(uint32_t){1}, &family);
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = family.queueCount > 1 ? 2 : 1,
                                      .pQueuePriorities = (const float[]){1, 1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v13,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
    OK(vkCreateDevice(rig.physical, &info, NULL, &rig.device));
    vkGetDeviceQueue(rig.device, 0, 0, &rig.queue);
    if (queues.queueCount > 1)
        vkGetDeviceQueue(rig.device, 0, 1, &rig.second_queue);
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    OK(vkCreateCommandPool(rig.device, &pool, NULL, &rig.pool));
}

void name_object(VkObjectType type, const void *object, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          type, (uint64_t)object, name};
    OK(EXTENSION(vkSetDebugUtilsObjectNameEXT)(rig.device, &info));
}

VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties all;
    vkGetPhysicalDeviceMemoryProperties(rig.physical, &all);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (all.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
        MUST(++info.memoryTypeIndex < all.memoryTypeCount);
    VkDeviceMemory memory;
    OK(vkAllocateMemory(rig.device, &info, NULL, &memory));
    return memory;
}

static void make_buffer(void)
{
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = DATA_BYTES,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryRequirements needs;
    OK(vkCreateBuffer(rig.device, &info, NULL, &rig.buffer));
    vkGetBufferMemoryRequirements(rig.device, rig.buffer, &needs);
    rig.memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    OK(vkBindBufferMemory(rig.device, rig.buffer, rig.memory, 0));
    OK(vkMapMemory(rig.device, rig.memory, 0, VK_WHOLE_SIZE, 0, (void **)&rig.data));
    memset(rig.data, 0, DATA_BYTES);
    rig.data[0] = rig.data[1] = rig.data[2] = 1;
    name_object(VK_OBJECT_TYPE_BUFFER, rig.buffer, "data");
}

static void make_layout(void)
{
    const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutCreateInfo set_layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    OK(vkCreateDescriptorSetLayout(rig.device, &set_layout, NULL, &rig.set_layout));
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){storage, 1}};
    OK(vkCreateDescriptorPool(rig.device, &pool, NULL, &rig.set_pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       rig.set_pool, 1, &rig.set_layout};
    OK(vkAllocateDescriptorSets(rig.device, &set, &rig.set));
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = rig.set,
                                  .descriptorCount = 1, .descriptorType = storage,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){rig.buffer, 0, SCRATCH}};
    vkUpdateDescriptorSets(rig.device, 1, &write, 0, NULL);
    VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
        .pSetLayouts = &rig.set_layout, .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){
            VK_SHADER_STAGE_COMPUTE_BIT | rig.other_stages, 0, sizeof(uint32_t)}};
    OK(vkCreatePipelineLayout(rig.device, &layout, NULL, &rig.layout));
}

VkShaderModule load_shader(const uint32_t *code, size_t size)
{
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size,
                                     .pCode = code};
    VkShaderModule module;
    OK(vkCreateShaderModule(rig.device, &info, NULL, &module));
    return module;
}

static void make_pipelines(void)
{
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = rig.layout,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = load_shader(churn_comp, sizeof churn_comp), .pName = "main"}};
    OK(vkCreateComputePipelines(rig.device, VK_NULL_HANDLE, 1, &info, NULL, &rig.named));
    OK(vkCreateComputePipelines(rig.device, VK_NULL_HANDLE, 1, &info, NULL, &rig.unnamed));
    vkDestroyShaderModule(rig.device, info.stage.module, NULL);
    name_object(VK_OBJECT_TYPE_PIPELINE, rig.named, "churn");
}

void rig_open(bool with_statistics)
{
    rig = (struct rig){.other_stages = rig.other_stages};
    open_instance();
    open_device(with_statistics);
    make_buffer();
    make_layout();
    make_pipelines();
}

void rig_close(void)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < DATA_BYTES / sizeof *rig.data; i++)
        sum = sum * 31 + rig.data[i];
    printf("checksum %08x\n", sum);
    vkDestroyCommandPool(rig.device, rig.pool, NULL);
    vkDestroyPipeline(rig.device, rig.named, NULL);
    vkDestroyPipeline(rig.device, rig.unnamed, NULL);
    vkDestroyPipelineLayout(rig.device, rig.layout, NULL);
    vkDestroyDescriptorPool(rig.device, rig.set_pool, NULL);
    vkDestroyDescriptorSetLayout(rig.device, rig.set_layout, NULL);
    vkDestroyBuffer(rig.device, rig.buffer, NULL);
    vkFreeMemory(rig.device, rig.memory, NULL);
    vkDestroyDevice(rig.device, NULL);
    vkDestroyInstance(rig.instance, NULL);
}

VkCommandBuffer begin(const char *name, VkCommandBufferUsageFlags flags,
                      const VkCommandBufferInheritanceInfo *inherited)
{
    VkCommandBufferAllocateInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, rig.pool,
        inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer buffer;
    OK(vkAllocateCommandBuffers(rig.device, &info, &buffer));
    if (name)
        name_object(VK_OBJECT_TYPE_COMMAND_BUFFER, buffer, name);
    OK(vkBeginCommandBuffer(buffer,
                            &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                        NULL, flags, inherited}));
    return buffer;
}

VkCommandBuffer finish(VkCommandBuffer buffer)
{
    OK(vkEndCommandBuffer(buffer));
    return buffer;
}

void bind_compute(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t rounds)
{
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, rig.layout, 0, 1, &rig.set, 0,
                            NULL);
    vkCmdPushConstants(buffer, rig.layout, VK_SHADER_STAGE_COMPUTE_BIT | rig.other_stages, 0,
                       sizeof rounds, &rounds);
}

void dispatch(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t groups, uint32_t rounds)
{
    bind_compute(buffer, pipeline, rounds);
    vkCmdDispatch(buffer, groups, 1, 1);
}

void barrier(VkCommandBuffer buffer)
{
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(buffer, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0,
                         NULL);
}

void begin_label(VkCommandBuffer buffer, const char *name)
{
    VkDebugUtilsLabelEXT label = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, name, {1, 0.5F, 0, 1}};
    EXTENSION(vkCmdBeginDebugUtilsLabelEXT)(buffer, &label);
}

void end_label(VkCommandBuffer buffer)
{
    EXTENSION(vkCmdEndDebugUtilsLabelEXT)(buffer);
}

VkCommandBuffer lone_dispatch(const char *name, VkCommandBufferUsageFlags flags, uint32_t groups,
                              uint32_t rounds)
{
    VkCommandBuffer buffer = begin(name, flags, NULL);
    dispatch(buffer, rig.named, groups, rounds);
    barrier(buffer);
    return finish(buffer);
}

void run(uint32_t count, const VkCommandBuffer *buffers)
{
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                          .pCommandBuffers = buffers};
    OK(vkQueueSubmit(rig.queue, 1, &batch, VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(rig.queue));
}
