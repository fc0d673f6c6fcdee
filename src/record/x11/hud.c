#include "record/x11/hud.h"

#include "record/capture/status.h"
#include "record/process.h"
#include "record/x11/overlay.h"

struct hud {
    struct overlay *overlay;
    bool has_window;
};

static void tell_trouble(struct capture *capture, const char *cause)
{
    char *message = xformat("the program's window has no badge or hotkey: %s", cause);
    model_diagnose(capture->intake->recording.model,
                   DIAGNOSTIC(WARNING, "x11", "no_overlay", .count = 1), "%s", message);
    if (capture->options->overlay.hears_hotkey)
        capture_warn(capture, "%s", message); /* somebody may be about to press it */
    free(message);
}

struct hud *hud_open(struct capture *capture)
{
    const struct overlay_options *options = &capture->options->overlay;
    struct error error;
    if (!options->shows_badge && !options->hears_hotkey)
        return NULL;
    struct overlay *overlay = overlay_open(options, &error);
    if (!overlay) {
        tell_trouble(capture, error.message);
        return NULL;
    }
    intake_wake_on(capture->intake, overlay_fd(overlay));
    return xmemdup(&(struct hud){overlay}, sizeof(struct hud));
}

void hud_advance(struct hud *hud, struct capture *capture)
{
    struct error trouble;
    if (!hud)
        return;
    if (overlay_take_hotkey(hud->overlay))
        capture_toggle(capture);
    if (overlay_take_trouble(hud->overlay, &trouble))
        tell_trouble(capture, trouble.message);
    struct collection_status status = status_of(capture);
    overlay_show(hud->overlay, status.state, status.is_compiling);
    map_each (slot, &capture->intake->processes) {
        const struct process *process = slot->value;
        uint32_t window = atomic_exchange(&process->segment->gate.window, 0);
        if (window)
            overlay_attach(hud->overlay, window, (pid_t)process->pid);
        hud->has_window |= window != 0;
    }
}

void hud_close(struct hud *hud, struct capture *capture)
{
    if (!hud)
        return;
    if (!hud->has_window && capture->options->overlay.shows_badge)
        model_diagnose(capture->intake->recording.model,
                       DIAGNOSTIC(NOTE, "x11", "no_window", .count = 1),
                       "--hud showed nothing, since the program made no Vulkan surface on X11");
    overlay_close(hud->overlay);
    free(hud);
}
