#include "cli/vulkan_options.h"

#include "wire/vulkan.h"

static bool check_source(const struct arguments *arguments, const struct record_options *options,
                         struct error *error)
{
    static const enum option_id needing[] = {OPTION_EVERY_ACTION, OPTION_VULKAN_COMMANDS};
    if (options->sources & 1U << WIRE_SOURCE_VULKAN)
        return true;
    for (size_t i = 0; i < COUNT_OF(needing); i++)
        if (arguments_flag(arguments, needing[i]))
            return fail(error, "--%s needs vulkan among the sources of -t",
                        option_name(needing[i]));
    return !(options->vulkan.features & WIRE_VULKAN_NO_VSYNC) ||
           fail(error, "--%s off needs vulkan among the sources of -t", option_name(OPTION_VSYNC));
}

bool vulkan_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error)
{
    const char *vsync = arguments->values[OPTION_VSYNC];
    struct vulkan_capture *vulkan = &options->vulkan;
    bool is_off = vsync && strcmp(vsync, "off") == 0;
    if (vsync && !is_off && strcmp(vsync, "application") != 0)
        return fail(error, "--%s takes application or off, not '%s'", option_name(OPTION_VSYNC),
                    vsync);
    vulkan->timestamps = 100000;
    vulkan->buffer_kb = 8192;
    if (!arguments_number(arguments, OPTION_TIMESTAMPS, WIRE_VULKAN_BLOCK, 100000000,
                          &vulkan->timestamps, error) ||
        !arguments_number(arguments, OPTION_EVENT_BUFFER, 1, 4 << 20, &vulkan->buffer_kb, error))
        return false;
    vulkan->features |=
        (is_off ? WIRE_VULKAN_NO_VSYNC : 0U) |
        (arguments_flag(arguments, OPTION_EVERY_ACTION) ? WIRE_VULKAN_EVERY_ACTION : 0U) |
        (arguments_flag(arguments, OPTION_VULKAN_COMMANDS) ? WIRE_VULKAN_COMMANDS : 0U);
    return check_source(arguments, options, error);
}
