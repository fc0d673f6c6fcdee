#include "record/vulkan/shaders/stages.h"

/* In the order of Vulkan's bits. Task and mesh shaders have NVIDIA's execution model too. */
static const struct stage {
    const char *name;
    uint32_t model, older_model;
} stages[] = {
    {"vertex", 0},
    {"tessellation control", 1},
    {"tessellation evaluation", 2},
    {"geometry", 3},
    {"fragment", 4},
    {"compute", 5},
    {"task", 5364, 5267},
    {"mesh", 5365, 5268},
    {"ray generation", 5313},
    {"any hit", 5315},
    {"closest hit", 5316},
    {"miss", 5317},
    {"intersection", 5314},
    {"callable", 5318},
};

static const struct stage *stage_of(uint32_t bit)
{
    size_t index = bit ? (size_t)__builtin_ctz(bit) : SIZE_MAX;
    return index < COUNT_OF(stages) ? &stages[index] : NULL;
}

const char *shader_stage_name(uint32_t stage)
{
    const struct stage *known = stage_of(stage);
    return known ? known->name : "other";
}

const struct spirv_entry *shader_stage_entry(const struct spirv *module, uint32_t stage,
                                             const char *name)
{
    const struct stage *known = stage_of(stage);
    vec_each (entry, &module->entries)
        if (known && strcmp(entry->name, name) == 0 &&
            (entry->model == known->model || (entry->model && entry->model == known->older_model)))
            return entry;
    return NULL;
}
