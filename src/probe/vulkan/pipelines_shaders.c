#include "probe/vulkan/pipelines_shaders.h"

#include "probe/vulkan/chain.h"

struct body_with_payload {
    struct wire_pipeline body;
    union {
        char bytes[WIRE_PIPELINE_PAYLOAD_LIMIT];
        struct wire_specialization
            specializations[WIRE_PIPELINE_PAYLOAD_LIMIT / sizeof(struct wire_specialization)];
    };
};

static struct handle_map modules;
static _Atomic uint32_t last_shader;
static struct lock lock;

/* The payload follows the body, and has room for its padding. */
static void write_with_payload(const struct wire_pipeline *body, const char *name, unsigned cause)
{
    size_t padded = ((size_t)body->payload_size + WIRE_UNIT - 1) / WIRE_UNIT * WIRE_UNIT;
    event_write(&(struct record){.type = WIRE_PIPELINE,
                                 .flags = cause,
                                 .channel = CHANNEL_VULKAN,
                                 .name = text_of(name),
                                 .body = body,
                                 .body_size = sizeof *body + padded,
                                 .is_fact = true});
}

void pipelines_write(struct wire_pipeline body, const char *name, unsigned cause)
{
    write_with_payload(&body, name, cause);
}

/* Gives the shader's number, or 0 if code is not wanted. */
static uint32_t tell_code(const VkShaderModuleCreateInfo *info)
{
    if (!vulkan_wants(WIRE_VULKAN_SHADER_CODE))
        return 0;
    uint32_t number = ++last_shader;
    struct body_with_payload *piece = heap_take(1, sizeof *piece);
    for (size_t at = 0; piece && at < info->codeSize; at += sizeof piece->bytes) {
        uint32_t size = (uint32_t)MIN(info->codeSize - at, sizeof piece->bytes);
        piece->body =
            (struct wire_pipeline){WIRE_SHADER_CODE, number, size, .code = {info->codeSize, at}};
        memcpy(piece->bytes, (const char *)info->pCode + at, size);
        write_with_payload(&piece->body, NULL, 0);
    }
    heap_give_back(piece);
    return number;
}

static void tell_gone(uint32_t shader)
{
    if (shader)
        pipelines_write((struct wire_pipeline){WIRE_SHADER_GONE, shader}, NULL, 0);
}

VULKAN_OVERRIDE(VkResult, vkCreateShaderModule, VkDevice device,
                const VkShaderModuleCreateInfo *info, const VkAllocationCallbacks *allocator,
                VkShaderModule *module)
{
    VkResult result = traced_vkCreateShaderModule(device, info, allocator, module);
    uint32_t number = result == VK_SUCCESS ? tell_code(info) : 0;
    HOLD(&lock);
    if (number)
        handle_map_put(&modules, (uint64_t)*module, number);
    return result;
}

static uint32_t number_of(VkShaderModule module, bool forgets)
{
    HOLD(&lock);
    return (uint32_t)(forgets ? handle_map_remove(&modules, (uint64_t)module)
                              : handle_map_get(&modules, (uint64_t)module));
}

VULKAN_OVERRIDE(void, vkDestroyShaderModule, VkDevice device, VkShaderModule module,
                const VkAllocationCallbacks *allocator)
{
    tell_gone(module ? number_of(module, true) : 0);
    traced_vkDestroyShaderModule(device, module, allocator);
}

/* Only those of 32 bits can be a local size. */
static void add_specializations(struct body_with_payload *record, const VkSpecializationInfo *info)
{
    size_t count = 0;
    for (uint32_t i = 0;
         info && i < info->mapEntryCount && count < COUNT_OF(record->specializations); i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->size != sizeof(uint32_t) || entry->offset + entry->size > info->dataSize)
            continue;
        record->specializations[count].id = entry->constantID;
        memcpy(&record->specializations[count++].value, (const char *)info->pData + entry->offset,
               entry->size);
    }
    record->body.payload_size = (uint32_t)(count * sizeof *record->specializations);
}

void pipelines_tell_stage(uint32_t pipeline, const VkPipelineShaderStageCreateInfo *stage,
                          uint64_t duration)
{
    const VkShaderModuleCreateInfo *code =
        stage->module ? NULL
                      : chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    uint32_t shader = code ? tell_code(code) : stage->module ? number_of(stage->module, false) : 0;
    struct body_with_payload *record = heap_take(1, sizeof *record);
    if (record) {
        record->body = (struct wire_pipeline){WIRE_PIPELINE_STAGE, pipeline,
                                              .stage = {shader, stage->stage, duration}};
        add_specializations(record, stage->pSpecializationInfo);
        write_with_payload(&record->body, stage->pName, 0);
    }
    heap_give_back(record);
    tell_gone(code ? shader : 0);
}

/* Structures of that type, for the driver to fill. NULL if there is no memory. */
static void *blank_structures(uint32_t count, size_t size, VkStructureType type)
{
    char *all = count ? heap_take(count, size) : NULL;
    for (uint32_t i = 0; all && i < count; i++)
        memcpy(all + i * size, &type, sizeof type);
    return all;
}

static void tell_statistic(uint32_t pipeline, const VkPipelineExecutableStatisticKHR *statistic)
{
    struct wire_pipeline body = {WIRE_PIPELINE_STATISTIC, pipeline,
                                 .statistic = {statistic->value.u64, WIRE_INT}};
    if (statistic->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
        body.statistic.value = statistic->value.b32;
    else if (statistic->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
        body.statistic.type = WIRE_UINT;
    else if (statistic->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR)
        body.statistic.type = WIRE_REAL;
    pipelines_write(body, statistic->name, 0);
}

static void tell_statistics(const struct vulkan_device *device, VkPipeline pipeline,
                            uint32_t number, uint32_t index)
{
    PFN_vkGetPipelineExecutableStatisticsKHR get =
        device->below.vkGetPipelineExecutableStatisticsKHR;
    VkPipelineExecutableInfoKHR which = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL,
                                         pipeline, index};
    uint32_t count = 0;
    if (!get || get(device->handle, &which, &count, NULL) != VK_SUCCESS)
        return;
    VkPipelineExecutableStatisticKHR *all =
        blank_structures(count, sizeof *all, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR);
    if (all && get(device->handle, &which, &count, all) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            tell_statistic(number, &all[i]);
    heap_give_back(all);
}

void pipelines_tell_executables(const struct vulkan_device *device, VkPipeline pipeline,
                                uint32_t number, bool has_statistics)
{
    PFN_vkGetPipelineExecutablePropertiesKHR get =
        device->below.vkGetPipelineExecutablePropertiesKHR;
    VkPipelineInfoKHR which = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
    uint32_t count = 0;
    if (!get || get(device->handle, &which, &count, NULL) != VK_SUCCESS)
        return;
    VkPipelineExecutablePropertiesKHR *all =
        blank_structures(count, sizeof *all, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR);
    if (!all || get(device->handle, &which, &count, all) < VK_SUCCESS)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        pipelines_write((struct wire_pipeline){WIRE_PIPELINE_EXECUTABLE, number,
                                               .executable = {all[i].stages, all[i].subgroupSize}},
                        all[i].name, 0);
        if (has_statistics)
            tell_statistics(device, pipeline, number, i);
    }
    heap_give_back(all);
}
