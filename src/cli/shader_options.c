#include "cli/shader_options.h"

#include "wire/vulkan.h"

/* Nsight Graphics has a switch that turns each off. */
static bool collects(const struct arguments *arguments, enum option_id id, enum option_id opposite)
{
    return arguments->values[id] ? arguments_flag(arguments, id)
                                 : !arguments_flag(arguments, opposite);
}

bool shader_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error)
{
    struct shader_capture *shaders = &options->shaders;
    shaders->reads_code = collects(arguments, OPTION_SHADERS, OPTION_NO_SHADERS);
    shaders->keeps_hashes = collects(arguments, OPTION_SHADER_HASHES, OPTION_NO_SHADER_HASHES);
    options->vulkan.features |=
        (shaders->reads_code || shaders->keeps_hashes ? WIRE_VULKAN_SHADER_CODE : 0U) |
        (shaders->reads_code ? WIRE_VULKAN_EXECUTABLES : 0U);
    if (!collects(arguments, OPTION_SHADER_DEBUG_INFO, OPTION_NO_SHADER_DEBUG_INFO) ||
        !arguments->values[OPTION_SHADER_PATH])
        return true;
    return arguments_folders(arguments, OPTION_SHADER_PATH, &shaders->folders, error);
}
