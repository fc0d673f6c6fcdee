/* Render passes of every form. Each draw covers a target of 64 by 64, with two layers. */
#include "rig.h"

#include <churn_frag.h>
#include <cover_vert.h>

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define CONTINUING VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT

enum { SIDE = 64, BOTH_VIEWS = 3 };

static const VkRect2D area = {.extent = {SIDE, SIDE}};
static const VkImageSubresourceRange layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 2};

static struct {
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    VkPipelineLayout layout;
    VkPipeline classic, dynamic, stereo;
} scene;

static VkPipeline make_pipeline(const char *name, VkRenderPass pass, uint32_t view_mask)
{
    const VkStructureType stage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    VkPipelineShaderStageCreateInfo stages[] = {
        {stage, NULL, 0, VK_SHADER_STAGE_VERTEX_BIT, load_shader(cover_vert, sizeof cover_vert),
         "main"},
        {stage, NULL, 0, VK_SHADER_STAGE_FRAGMENT_BIT, load_shader(churn_frag, sizeof churn_frag),
         "main"}};
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               NULL, view_mask, 1, &(VkFormat){FORMAT}};
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkViewport whole = {0, 0, SIDE, SIDE, 0, 1};
    VkPipelineViewportStateCreateInfo viewport = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &whole, 1, &area};
    VkPipelineRasterizationStateCreateInfo rasterization = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    /* Each draw adds to the last, so none can be left out. */
    VkPipelineColorBlendAttachmentState mixing = {VK_TRUE, VK_BLEND_FACTOR_SRC_ALPHA,
                                                  VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                  .colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
        .pAttachments = &mixing};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = pass ? NULL : &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &samples,
        .pColorBlendState = &blend,
        .layout = scene.layout,
        .renderPass = pass,
    };
    VkPipeline pipeline;
    OK(vkCreateGraphicsPipelines(rig.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(rig.device, stages[0].module, NULL);
    vkDestroyShaderModule(rig.device, stages[1].module, NULL);
    name_object(VK_OBJECT_TYPE_PIPELINE, pipeline, name);
    return pipeline;
}

static void make_target(void)
{
    VkImageCreateInfo image = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = FORMAT,
        .extent = {SIDE, SIDE, 1},
        .mipLevels = 1,
        .arrayLayers = 2,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements needs;
    OK(vkCreateImage(rig.device, &image, NULL, &scene.image));
    vkGetImageMemoryRequirements(rig.device, scene.image, &needs);
    OK(vkBindImageMemory(rig.device, scene.image, scene.memory = allocate(needs, 0), 0));
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = scene.image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .format = FORMAT,
                                  .subresourceRange = layers};
    OK(vkCreateImageView(rig.device, &view, NULL, &scene.view));
}

static void make_pass(void)
{
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    VkAttachmentDescription attachment = {.format = FORMAT,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .initialLayout = general,
                                          .finalLayout = general};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &(VkAttachmentReference){0, general}};
    VkRenderPassCreateInfo pass = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, 1, &attachment, 1, &subpass};
    OK(vkCreateRenderPass(rig.device, &pass, NULL, &scene.pass));
    name_object(VK_OBJECT_TYPE_RENDER_PASS, scene.pass, "classic pass");
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           NULL,
                                           0,
                                           scene.pass,
                                           1,
                                           &scene.view,
                                           SIDE,
                                           SIDE,
                                           1};
    OK(vkCreateFramebuffer(rig.device, &framebuffer, NULL, &scene.framebuffer));
}

static void open_scene(void)
{
    rig_open(false);
    make_target();
    make_pass();
    VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(uint32_t)}};
    OK(vkCreatePipelineLayout(rig.device, &layout, NULL, &scene.layout));
    scene.classic = make_pipeline("classic", scene.pass, 0);
    scene.dynamic = make_pipeline("dynamic", VK_NULL_HANDLE, 0);
    scene.stereo = make_pipeline("stereo", VK_NULL_HANDLE, BOTH_VIEWS);

    VkCommandBuffer buffer = begin("clearing", 0, NULL);
    VkImageMemoryBarrier change = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = scene.image, .subresourceRange = layers};
    vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         0, 0, NULL, 0, NULL, 1, &change);
    vkCmdClearColorImage(buffer, scene.image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){0}, 1,
                         &layers);
    barrier(buffer);
    run(1, (VkCommandBuffer[]){finish(buffer)});
}

/* The pixels become part of the checksum. */
static void close_scene(void)
{
    VkCommandBuffer buffer = begin("reading", 0, NULL);
    VkBufferImageCopy all = {SCRATCH, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2},
                             .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyImageToBuffer(buffer, scene.image, VK_IMAGE_LAYOUT_GENERAL, rig.buffer, 1, &all);
    barrier(buffer);
    run(1, (VkCommandBuffer[]){finish(buffer)});
    vkDestroyPipeline(rig.device, scene.classic, NULL);
    vkDestroyPipeline(rig.device, scene.dynamic, NULL);
    vkDestroyPipeline(rig.device, scene.stereo, NULL);
    vkDestroyPipelineLayout(rig.device, scene.layout, NULL);
    vkDestroyFramebuffer(rig.device, scene.framebuffer, NULL);
    vkDestroyRenderPass(rig.device, scene.pass, NULL);
    vkDestroyImageView(rig.device, scene.view, NULL);
    vkDestroyImage(rig.device, scene.image, NULL);
    vkFreeMemory(rig.device, scene.memory, NULL);
    rig_close();
}

static void draw(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t rounds)
{
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdPushConstants(buffer, scene.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof rounds,
                       &rounds);
    vkCmdDraw(buffer, 3, 1, 0, 0);
}

static void begin_classic(VkCommandBuffer buffer, VkSubpassContents contents)
{
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, scene.pass,
                                  scene.framebuffer, area};
    vkCmdBeginRenderPass(buffer, &info, contents);
}

static void end_classic(VkCommandBuffer buffer)
{
    vkCmdEndRenderPass(buffer);
    barrier(buffer);
}

static void render(VkCommandBuffer buffer, VkRenderingFlags flags, uint32_t view_mask,
                   uint32_t draws)
{
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL,
                                       scene.view, VK_IMAGE_LAYOUT_GENERAL};
    VkRenderingInfo info = {
        VK_STRUCTURE_TYPE_RENDERING_INFO, NULL, flags, area, 1, view_mask, 1, &color};
    vkCmdBeginRendering(buffer, &info);
    for (uint32_t i = 0; i < draws; i++)
        draw(buffer, view_mask ? scene.stereo : scene.dynamic, 10 + i);
    vkCmdEndRendering(buffer);
    if (!(flags & VK_RENDERING_SUSPENDING_BIT))
        barrier(buffer);
}

static VkCommandBuffer drawing_secondary(const char *name, VkCommandBufferUsageFlags flags)
{
    VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                NULL, scene.pass};
    VkCommandBuffer buffer = begin(name, CONTINUING | flags, &inherited);
    draw(buffer, scene.classic, 7);
    return finish(buffer);
}

/* Six passes, of 2, 1, 2, 40, 0 and 1 + 2 draws. All are submitted twice. */
void case_passes(char **arguments)
{
    (void)arguments;
    open_scene();
    VkCommandBuffer once = drawing_secondary("once", 0);
    VkCommandBuffer twice = drawing_secondary("twice", SIMULTANEOUS);
    VkCommandBuffer first = begin("first", 0, NULL), second = begin("second", 0, NULL);
    begin_classic(first, VK_SUBPASS_CONTENTS_INLINE);
    draw(first, scene.classic, 5);
    begin_label(first, "within a pass");
    draw(first, scene.classic, 6);
    end_label(first);
    end_classic(first);
    begin_classic(first, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(first, 1, &once);
    end_classic(first);
    begin_classic(first, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(first, 2, (VkCommandBuffer[]){twice, twice});
    end_classic(first);
    render(first, 0, BOTH_VIEWS, 40);
    render(first, 0, 0, 0);
    render(first, VK_RENDERING_SUSPENDING_BIT, 0, 1);
    render(second, VK_RENDERING_RESUMING_BIT, 0, 2);
    VkCommandBuffer both[] = {finish(first), finish(second)};
    run(2, both);
    run(2, both);
    close_scene();
}

/* Nine times, a pass whose middle draw has far more work than the two around it. */
void case_heavy_draw(char **arguments)
{
    (void)arguments;
    open_scene();
    VkCommandBuffer buffer = begin(NULL, 0, NULL);
    begin_classic(buffer, VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < 3; i++)
        draw(buffer, scene.classic, i == 1 ? 20000 : 1);
    end_classic(buffer);
    finish(buffer);
    for (int i = 0; i < 9; i++)
        run(1, &buffer);
    close_scene();
}

void case_dispatch_after_draw(char **arguments)
{
    (void)arguments;
    open_scene();
    VkCommandBuffer buffer = begin(NULL, 0, NULL);
    begin_classic(buffer, VK_SUBPASS_CONTENTS_INLINE);
    draw(buffer, scene.classic, 1);
    end_classic(buffer);
    dispatch(buffer, rig.named, 256, 10000);
    finish(buffer);
    for (int i = 0; i < 4; i++)
        run(1, &buffer);
    close_scene();
}
