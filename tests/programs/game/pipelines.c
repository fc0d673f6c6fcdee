/* Creates pipelines in the way that its argument names, from the shaders in the current folder, and
 * uses them. It needs no display. */
#include <string.h>

#include "engine.h"

#define VERTEX "triangle.vert.spv"
#define FRAGMENT "waves.frag.spv"
#define COMPUTE "particles.comp.spv"

static const char *const no_extensions[] = {NULL};

/* The compute pipeline may be VK_NULL_HANDLE. */
static void use(const VkPipeline *graphics, size_t count, VkPipeline compute)
{
    commands_begin();
    commands_draw(engine_offscreen_target(), graphics, count, 100);
    if (compute)
        commands_dispatch(compute, 5, 100);
    commands_submit(VK_NULL_HANDLE, VK_NULL_HANDLE);
    commands_await();
}

/* One is named at once, one only after its first use, and one never. */
static void plain(void)
{
    engine_start(no_extensions, NULL, VK_IMAGE_LAYOUT_GENERAL);
    VkPipelineShaderStageCreateInfo stage = shader_stage(VK_SHADER_STAGE_COMPUTE_BIT, COMPUTE);
    VkPipeline particles = compute_pipeline(stage, 32), waves = graphics_pipeline(VERTEX, FRAGMENT);
    engine_name(particles, "<b>particles</b>");
    use(&waves, 1, particles);
    engine_name(waves, "waves");
    use(&waves, 1, particles);
    vkDestroyPipeline(engine.device, particles, NULL);
    use(&waves, 1, compute_pipeline(stage, 4));
}

/* Two come from one call, which asks for feedback itself, and then share a pass. */
static void batch(void)
{
    engine_start(no_extensions, NULL, VK_IMAGE_LAYOUT_GENERAL);
    VkPipelineShaderStageCreateInfo stages[] = {
        shader_stage(VK_SHADER_STAGE_VERTEX_BIT, VERTEX),
        shader_stage(VK_SHADER_STAGE_FRAGMENT_BIT, FRAGMENT)};
    VkPipelineCreationFeedback whole = {0};
    VkPipelineCreationFeedbackCreateInfo feedback = {
        VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, NULL, &whole};
    VkGraphicsPipelineCreateInfo infos[2] = {graphics_state()};
    VkPipeline both[2];
    infos[0].stageCount = 2;
    infos[0].pStages = stages;
    infos[1] = infos[0];
    infos[1].pNext = &feedback;
    CHECK(vkCreateGraphicsPipelines(engine.device, VK_NULL_HANDLE, 2, infos, NULL, both));
    printf("%llu\n", (unsigned long long)whole.duration);
    use(both, 2, VK_NULL_HANDLE);
}

/* Its code is given in place of a module. */
static VkPipeline library(VkGraphicsPipelineLibraryFlagsEXT parts, VkShaderStageFlagBits bit,
                          const char *path)
{
    VkPipeline pipeline;
    VkShaderModuleCreateInfo code = shader_code(path);
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             &code, .stage = bit, .pName = "main"};
    VkGraphicsPipelineLibraryCreateInfoEXT which = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, NULL, parts};
    VkGraphicsPipelineCreateInfo info = graphics_state();
    info.pNext = &which;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = 1;
    info.pStages = &stage;
    CHECK(vkCreateGraphicsPipelines(engine.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    free((void *)code.pCode);
    return pipeline;
}

static void libraries(void)
{
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, NULL, VK_TRUE};
    engine_start(
        (const char *[]){"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library", NULL},
        &feature, VK_IMAGE_LAYOUT_GENERAL);
    VkPipeline linked, parts[2];
    parts[0] = library(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
                       VK_SHADER_STAGE_VERTEX_BIT, VERTEX);
    parts[1] = library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
                       VK_SHADER_STAGE_FRAGMENT_BIT, FRAGMENT);
    VkPipelineLibraryCreateInfoKHR both = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL,
                                           2, parts};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &both,
                                         .layout = engine.layout, .renderPass = engine.pass};
    CHECK(vkCreateGraphicsPipelines(engine.device, VK_NULL_HANDLE, 1, &info, NULL, &linked));
    use(&linked, 1, VK_NULL_HANDLE);
}

static void rays(void)
{
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, NULL, VK_TRUE};
    engine_start((const char *[]){"VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure",
                                  "VK_KHR_deferred_host_operations", NULL},
                 &feature, VK_IMAGE_LAYOUT_GENERAL);
    VkPipeline pipeline;
    VkPipelineShaderStageCreateInfo stage =
        shader_stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, "rays.rgen.spv");
    VkRayTracingShaderGroupCreateInfoKHR group = {
        VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        .closestHitShader = VK_SHADER_UNUSED_KHR, .anyHitShader = VK_SHADER_UNUSED_KHR,
        .intersectionShader = VK_SHADER_UNUSED_KHR};
    VkRayTracingPipelineCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        NULL,
        0,
        1,
        &stage,
        1,
        &group,
        1,
        .layout = engine.layout};
    PFN_vkCreateRayTracingPipelinesKHR create =
        (PFN_vkCreateRayTracingPipelinesKHR)vkGetDeviceProcAddr(engine.device,
                                                                "vkCreateRayTracingPipelinesKHR");
    CHECK(create(engine.device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    engine_name(pipeline, "rays");
}

/* Drivers look at the code only when a pipeline uses it. */
static void module(void)
{
    engine_start(no_extensions, NULL, VK_IMAGE_LAYOUT_GENERAL);
    shader_stage(VK_SHADER_STAGE_COMPUTE_BIT, COMPUTE);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"plain", plain},
                 {"batch", batch},
                 {"libraries", libraries},
                 {"rays", rays},
                 {"module", module}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    return 2;
}
