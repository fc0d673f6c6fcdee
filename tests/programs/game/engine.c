#include "engine.h"

enum { LARGEST_SHADER = 1 << 22, PARTICLE_BYTES = 4096 };

struct engine engine;

static void create_device(const char *const *extensions, void *features)
{
    const char *of_instance[] = {"VK_KHR_surface", "VK_KHR_xcb_surface", "VK_EXT_debug_utils"};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application, .enabledExtensionCount = 3,
                                     .ppEnabledExtensionNames = of_instance};
    CHECK(vkCreateInstance(&instance, NULL, &engine.instance));
    CHECK(vkEnumeratePhysicalDevices(engine.instance, &(uint32_t){1}, &engine.physical));
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, features,
                                 .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                                 .ppEnabledExtensionNames = extensions};
    while (extensions[device.enabledExtensionCount])
        device.enabledExtensionCount++;
    CHECK(vkCreateDevice(engine.physical, &device, NULL, &engine.device));
    vkGetDeviceQueue(engine.device, 0, 0, &engine.queue);
}

static void create_commands(void)
{
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateCommandPool(engine.device, &pool, NULL, &buffer.commandPool));
    CHECK(vkAllocateCommandBuffers(engine.device, &buffer, &engine.commands));
    CHECK(vkCreateFence(engine.device, &fence, NULL, &engine.fence));
}

static void create_pass(VkImageLayout final_layout)
{
    VkAttachmentDescription target = {0, FORMAT, VK_SAMPLE_COUNT_1_BIT,
                                      VK_ATTACHMENT_LOAD_OP_DONT_CARE, .finalLayout = final_layout};
    VkAttachmentReference color = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
    VkRenderPassCreateInfo pass = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, 1, &target, 1, &subpass};
    CHECK(vkCreateRenderPass(engine.device, &pass, NULL, &engine.pass));
}

static void create_particles(void)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayout bindings;
    VkDescriptorSetLayoutCreateInfo set = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
        &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    CHECK(vkCreateDescriptorSetLayout(engine.device, &set, NULL, &bindings));
    VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &bindings, 1,
        &(VkPushConstantRange){LOAD_STAGES, 0, 4}};
    CHECK(vkCreatePipelineLayout(engine.device, &layout, NULL, &engine.layout));

    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       NULL,
                                       0,
                                       1,
                                       1,
                                       &(VkDescriptorPoolSize){type, 1}};
    VkDescriptorSetAllocateInfo wanted = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                          .descriptorSetCount = 1, .pSetLayouts = &bindings};
    CHECK(vkCreateDescriptorPool(engine.device, &pool, NULL, &wanted.descriptorPool));
    CHECK(vkAllocateDescriptorSets(engine.device, &wanted, &engine.particles));

    VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = PARTICLE_BYTES,
                                 .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkDescriptorBufferInfo whole = {.range = VK_WHOLE_SIZE};
    CHECK(vkCreateBuffer(engine.device, &buffer, NULL, &whole.buffer));
    CHECK(vkBindBufferMemory(engine.device, whole.buffer, engine_allocate(PARTICLE_BYTES), 0));
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = engine.particles, .descriptorCount = 1,
                                  .descriptorType = type, .pBufferInfo = &whole};
    vkUpdateDescriptorSets(engine.device, 1, &write, 0, NULL);
}

void engine_start(const char *const *extensions, void *features, VkImageLayout final_layout)
{
    create_device(extensions, features);
    create_commands();
    create_pass(final_layout);
    create_particles();
}

VkDeviceMemory engine_allocate(VkDeviceSize size)
{
    VkDeviceMemory memory;
    VkMemoryAllocateInfo wanted = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, size};
    CHECK(vkAllocateMemory(engine.device, &wanted, NULL, &memory));
    return memory;
}

VkFramebuffer engine_target(VkImage image)
{
    VkImageView view;
    VkFramebuffer target;
    VkImageViewCreateInfo whole = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMAT,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(engine.device, &whole, NULL, &view));
    VkFramebufferCreateInfo info = {
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, engine.pass, 1, &view, SIDE, SIDE, 1};
    CHECK(vkCreateFramebuffer(engine.device, &info, NULL, &target));
    return target;
}

VkFramebuffer engine_offscreen_target(void)
{
    VkImage image;
    VkMemoryRequirements needs;
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              NULL,
                              0,
                              VK_IMAGE_TYPE_2D,
                              FORMAT,
                              {SIDE, SIDE, 1},
                              1,
                              1,
                              VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    CHECK(vkCreateImage(engine.device, &info, NULL, &image));
    vkGetImageMemoryRequirements(engine.device, image, &needs);
    CHECK(vkBindImageMemory(engine.device, image, engine_allocate(needs.size), 0));
    return engine_target(image);
}

void engine_name(VkPipeline pipeline, const char *name)
{
    PFN_vkSetDebugUtilsObjectNameEXT set_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(engine.instance,
                                                                "vkSetDebugUtilsObjectNameEXT");
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name};
    CHECK(set_name(engine.device, &info));
}

VkShaderModuleCreateInfo shader_code(const char *path)
{
    FILE *file = fopen(path, "rb");
    uint32_t *code = malloc(LARGEST_SHADER);
    if (!file || !code) {
        perror(path);
        exit(1);
    }
    size_t size = fread(code, 1, LARGEST_SHADER, file);
    fclose(file);
    return (VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, size,
                                      code};
}

VkPipelineShaderStageCreateInfo shader_stage(VkShaderStageFlagBits stage, const char *path)
{
    VkShaderModuleCreateInfo code = shader_code(path);
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = stage, .pName = "main"};
    CHECK(vkCreateShaderModule(engine.device, &code, NULL, &info.module));
    free((void *)code.pCode);
    return info;
}

VkPipeline compute_pipeline(VkPipelineShaderStageCreateInfo stage, uint32_t width)
{
    VkPipeline pipeline;
    VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){0, 0, sizeof width},
                                      sizeof width, &width};
    stage.pSpecializationInfo = &constants;
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = stage, .layout = engine.layout};
    CHECK(vkCreateComputePipelines(engine.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

VkGraphicsPipelineCreateInfo graphics_state(void)
{
    static const VkViewport viewport = {0, 0, SIDE, SIDE, 0, 1};
    static const VkRect2D scissor = {{0, 0}, {SIDE, SIDE}};
    static const VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xf};
    static const VkPipelineVertexInputStateCreateInfo vertices = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    static const VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    static const VkPipelineViewportStateCreateInfo view = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &viewport, 1, &scissor};
    static const VkPipelineRasterizationStateCreateInfo raster = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    static const VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    static const VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
        .pAttachments = &opaque};
    return (VkGraphicsPipelineCreateInfo){VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pVertexInputState = &vertices,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .layout = engine.layout,
                                          .renderPass = engine.pass};
}

VkPipeline graphics_pipeline(const char *vertex_path, const char *fragment_path)
{
    VkPipeline pipeline;
    VkPipelineShaderStageCreateInfo stages[] = {
        shader_stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_path),
        shader_stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_path)};
    VkGraphicsPipelineCreateInfo info = graphics_state();
    info.stageCount = 2;
    info.pStages = stages;
    CHECK(vkCreateGraphicsPipelines(engine.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    for (size_t i = 0; i < 2; i++)
        vkDestroyShaderModule(engine.device, stages[i].module, NULL);
    return pipeline;
}

void commands_begin(void)
{
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(engine.commands, &info));
}

void commands_draw(VkFramebuffer target, const VkPipeline *pipelines, size_t count, uint32_t rounds)
{
    VkRenderPassBeginInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  NULL,
                                  engine.pass,
                                  target,
                                  {{0, 0}, {SIDE, SIDE}}};
    vkCmdBeginRenderPass(engine.commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    for (size_t i = 0; i < count; i++) {
        vkCmdBindPipeline(engine.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[i]);
        vkCmdPushConstants(engine.commands, engine.layout, LOAD_STAGES, 0, sizeof rounds, &rounds);
        vkCmdDraw(engine.commands, 3, 1, 0, 0);
    }
    vkCmdEndRenderPass(engine.commands);
}

void commands_dispatch(VkPipeline pipeline, uint32_t groups, uint32_t rounds)
{
    vkCmdBindPipeline(engine.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(engine.commands, VK_PIPELINE_BIND_POINT_COMPUTE, engine.layout, 0, 1,
                            &engine.particles, 0, NULL);
    vkCmdPushConstants(engine.commands, engine.layout, LOAD_STAGES, 0, sizeof rounds, &rounds);
    vkCmdDispatch(engine.commands, groups, 1, 1);
}

void commands_submit(VkSemaphore wait, VkSemaphore signal)
{
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          NULL,
                          wait != VK_NULL_HANDLE,
                          &wait,
                          &stage,
                          1,
                          &engine.commands,
                          signal != VK_NULL_HANDLE,
                          &signal};
    CHECK(vkEndCommandBuffer(engine.commands));
    CHECK(vkQueueSubmit(engine.queue, 1, &batch, engine.fence));
}

void commands_await(void)
{
    CHECK(vkWaitForFences(engine.device, 1, &engine.fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(engine.device, 1, &engine.fence));
}
