/* Creates pipelines, with a request for feedback and statistics added, and tells of them. */
#include "probe/vulkan/pipelines.h"

#include "probe/gate.h"
#include "probe/vulkan/chain.h"
#include "probe/vulkan/pipelines_shaders.h"

/* VK_KHR_maintenance5's, which older headers lack. It takes the place of the usual flags. */
#define STRUCTURE_TYPE_WIDE_FLAGS ((VkStructureType)1000470005)
struct wide_flags {
    VkStructureType type;
    const void *next;
    uint64_t flags;
};

/* How every kind of pipeline's description begins. */
struct info_head {
    VkStructureType type;
    const void *next;
    VkPipelineCreateFlags flags;
};

/* One pipeline of a call. */
struct creation {
    uint32_t number, stage_count;
    const VkPipelineShaderStageCreateInfo *stages;
    const VkPipelineLibraryCreateInfoKHR *libraries;
    uint64_t flags;
    const VkPipelineCreationFeedbackCreateInfo *feedback; /* the program's, ours, or NULL */

    VkPipelineCreationFeedbackCreateInfo own_feedback;
    VkPipelineCreationFeedback *own_results; /* the whole pipeline's, and then each stage's */
    struct wide_flags own_flags;
};

struct call {
    const struct vulkan_device *device;
    enum wire_pipeline_type type;
    const void *infos; /* to pass on */
    uint32_t count;
    bool is_deferred;
    void *copies;
    struct creation *each; /* NULL if there is no memory */
    uint64_t began;
};

/* The feature comes with the extension. */
static bool add_executables(struct device_request *request)
{
    const VkStructureType type =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
    if (!device_request_add_extension(request,
                                      VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME))
        return false;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *feature = NULL;
    if (chain_find(request->info.pNext, type)) {
        feature = device_request_change(request, type);
    } else if (list_reserve(&request->copies, 1) && (feature = heap_take(1, sizeof *feature))) {
        feature->sType = type;
        feature->pNext = (void *)request->info.pNext;
        request->info.pNext = request->copies.items[request->copies.count++] = feature;
    }
    if (feature)
        feature->pipelineExecutableInfo = VK_TRUE;
    return feature;
}

void pipelines_add_to_request(struct device_request *request, struct vulkan_device *device)
{
    device->has_feedback =
        device_request_add_extension(request, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME);
    device->has_executables = vulkan_wants(WIRE_VULKAN_EXECUTABLES) && add_executables(request);
}

/* False if its stages are to be ignored, as those of a library without shaders are. */
static bool describe_graphics(struct creation *creation, const VkGraphicsPipelineCreateInfo *info)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    creation->libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    bool has_shaders =
        parts ? parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
              : !(creation->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
                    !(creation->libraries && creation->libraries->libraryCount);
    creation->stage_count = has_shaders && info->pStages ? info->stageCount : 0;
    creation->stages = info->pStages;
    return creation->stage_count == info->stageCount;
}

static bool describe(struct creation *creation, enum wire_pipeline_type type, const void *info)
{
    const struct info_head *head = info;
    const VkRayTracingPipelineCreateInfoKHR *rays = info;
    const struct wide_flags *wide = chain_find(head->next, STRUCTURE_TYPE_WIDE_FLAGS);
    creation->flags = wide ? wide->flags : head->flags;
    creation->feedback =
        chain_find(head->next, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (type == WIRE_GRAPHICS)
        return describe_graphics(creation, info);
    creation->stage_count = type == WIRE_COMPUTE ? 1 : rays->stageCount;
    creation->stages =
        type == WIRE_COMPUTE ? &((const VkComputePipelineCreateInfo *)info)->stage : rays->pStages;
    creation->libraries = type == WIRE_COMPUTE ? NULL : rays->pLibraryInfo;
    return true;
}

static void ask_for_statistics(struct creation *creation, struct info_head *copy)
{
    const uint32_t bit = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    const struct wide_flags *wide = chain_find(copy->next, STRUCTURE_TYPE_WIDE_FLAGS);
    if (wide && wide != copy->next)
        return;
    creation->flags |= bit;
    if (wide) {
        creation->own_flags = (struct wide_flags){wide->type, wide->next, creation->flags};
        copy->next = &creation->own_flags;
    } else {
        copy->flags |= bit;
    }
}

static void ask_for_feedback(struct creation *creation, struct info_head *copy)
{
    VkPipelineCreationFeedback *results =
        heap_take(creation->stage_count + (size_t)1, sizeof *results);
    if (!(creation->own_results = results))
        return;
    creation->own_feedback = (VkPipelineCreationFeedbackCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, copy->next, results,
        creation->stage_count, results + 1};
    copy->next = creation->feedback = &creation->own_feedback;
}

/* What a deferred operation reads has to outlive the call, so it gets the program's own. */
static void begin_call(struct call *call, size_t info_size)
{
    call->each = heap_take(call->count, sizeof *call->each);
    call->copies = call->each && !call->is_deferred ? heap_take(call->count, info_size) : NULL;
    if (call->copies)
        call->infos = memcpy(call->copies, call->infos, call->count * info_size);
    for (uint32_t i = 0; call->each && i < call->count; i++) {
        struct creation *creation = &call->each[i];
        struct info_head *info = (void *)((const char *)call->infos + i * info_size);
        bool stages_count = describe(creation, call->type, info);
        if (call->copies && call->device->has_executables)
            ask_for_statistics(creation, info);
        if (call->copies && call->device->has_feedback && !creation->feedback && stages_count)
            ask_for_feedback(creation, info);
    }
    gate_note_compiling(+1);
    call->began = probe_ticks();
}

static bool is_valid(const VkPipelineCreationFeedback *feedback)
{
    return feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;
}

static void tell_pipeline(const struct call *call, const struct creation *creation,
                          VkPipeline handle, uint64_t ended)
{
    const VkPipelineCreationFeedbackCreateInfo *feedback = handle ? creation->feedback : NULL;
    struct wire_pipeline body = {WIRE_PIPELINE_CREATED, creation->number,
                                 .created = {call->began, ended, 0, call->type}};
    bool is_library = creation->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    if (feedback && !is_valid(feedback->pPipelineCreationFeedback))
        feedback = NULL;
    for (uint32_t i = 0; i < creation->stage_count; i++) {
        bool is_timed = feedback && i < feedback->pipelineStageCreationFeedbackCount &&
                        is_valid(&feedback->pPipelineStageCreationFeedbacks[i]);
        pipelines_tell_stage(body.number, &creation->stages[i],
                             is_timed ? feedback->pPipelineStageCreationFeedbacks[i].duration : 0);
    }
    for (uint32_t i = 0; creation->libraries && i < creation->libraries->libraryCount; i++)
        pipelines_write((struct wire_pipeline){WIRE_PIPELINE_LIBRARY, body.number,
                                               .library = vulkan_pipeline_number(
                                                   creation->libraries->pLibraries[i])},
                        NULL, 0);
    if (call->device->has_executables && !is_library) {
        bool has_statistics =
            handle && (creation->flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
        if (handle)
            pipelines_tell_executables(call->device, handle, body.number, has_statistics);
        body.created.flags |= has_statistics ? 0 : WIRE_LACKS_STATISTICS;
    }
    if (feedback) {
        const VkPipelineCreationFeedback *whole = feedback->pPipelineCreationFeedback;
        bool is_hit =
            whole->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
        body.created.duration = whole->duration;
        body.created.flags |= WIRE_HAS_FEEDBACK | (is_hit ? WIRE_CACHE_HIT : 0);
    }
    body.created.flags |=
        (is_library ? WIRE_IS_LIBRARY : 0) | (call->count == 1 && handle ? WIRE_HAS_CALL_ALONE : 0);
    pipelines_write(body, NULL, vulkan_last_call());
}

/* `operation` is VK_NULL_HANDLE unless the driver has put the work off. */
static void end_call(struct call *call, const VkPipeline *pipelines,
                     VkDeferredOperationKHR operation)
{
    uint64_t ended = probe_ticks();
    gate_note_compiling(-1);
    for (uint32_t i = 0; call->each && i < call->count; i++) {
        struct creation *creation = &call->each[i];
        if (operation || pipelines[i]) {
            creation->number = pipelines_number(&pipelines[i], operation);
            tell_pipeline(call, creation, operation ? VK_NULL_HANDLE : pipelines[i], ended);
        }
        heap_give_back(creation->own_results);
    }
    heap_give_back(call->each);
    heap_give_back(call->copies);
}

#define OVERRIDE_CREATION(name, type, info_type) \
    VULKAN_OVERRIDE(VkResult, name, VkDevice device, VkPipelineCache cache, uint32_t count, \
                    const info_type *infos, const VkAllocationCallbacks *allocator, \
                    VkPipeline *pipelines) \
    { \
        struct call call = {vulkan_device_of(device), type, infos, count}; \
        begin_call(&call, sizeof *infos); \
        VkResult result = traced_##name(device, cache, count, call.infos, allocator, pipelines); \
        end_call(&call, pipelines, VK_NULL_HANDLE); \
        return result; \
    }
OVERRIDE_CREATION(vkCreateGraphicsPipelines, WIRE_GRAPHICS, VkGraphicsPipelineCreateInfo)
OVERRIDE_CREATION(vkCreateComputePipelines, WIRE_COMPUTE, VkComputePipelineCreateInfo)

VULKAN_OVERRIDE(VkResult, vkCreateRayTracingPipelinesKHR, VkDevice device,
                VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
                const VkRayTracingPipelineCreateInfoKHR *infos,
                const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    struct call call = {vulkan_device_of(device), WIRE_RAY_TRACING, infos, count,
                        operation != VK_NULL_HANDLE};
    begin_call(&call, sizeof *infos);
    VkResult result = traced_vkCreateRayTracingPipelinesKHR(device, operation, cache, count,
                                                            call.infos, allocator, pipelines);
    end_call(&call, pipelines, result == VK_OPERATION_DEFERRED_KHR ? operation : VK_NULL_HANDLE);
    return result;
}
