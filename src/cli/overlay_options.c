#include "cli/overlay_options.h"

bool overlay_options_read(const struct arguments *arguments, struct record_options *options,
                          struct error *error)
{
    struct capture_options *capture = &options->capture;
    struct overlay_options *overlay = &capture->overlay;
    const char *key = arguments->values[OPTION_HOTKEY];
    bool awaits_order = capture->start == START_LATER || capture->keep_last;
    overlay->shows_badge = arguments_flag(arguments, OPTION_HUD);
    overlay->hears_hotkey =
        key || capture->start == START_BY_HOTKEY || (overlay->shows_badge && awaits_order);
    if (!hotkey_parse(key ? key : USUAL_HOTKEY, &overlay->hotkey, error))
        return false;
    if (key && (options->pid || !capture_is_selective(capture)))
        return fail(error, "--hotkey needs --start-after-hotkey, or another start condition");
    bool knows_windows = !options->pid && (options->sources & 1U << WIRE_SOURCE_VULKAN);
    return knows_windows || (!key && !overlay->shows_badge) ||
           fail(error,
                "--%s needs a program that Tutti starts, with vulkan among the sources of -t",
                key ? "hotkey" : "hud");
}
