/* The libFuzzer target for SPIR-V. */
#include "record/vulkan/shaders/stages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct spirv module;
    struct error error = {""};
    if (!spirv_read(view_of(data, size), &module, &error) && !*error.message)
        abort();
    for (uint32_t stage = 1; stage; stage <<= 1)
        shader_stage_entry(&module, stage, "main");
    spirv_free(&module);
    return 0;
}
