/* The badge and the hotkey in the program's X11 windows. A thread of its own talks to the server,
 * so none of these calls waits for that. It connects when the first window is attached. */
#pragma once

#include <sys/types.h>

#include "record/capture/state.h"
#include "record/x11/hotkey.h"

struct overlay_options {
    bool shows_badge, hears_hotkey;
    struct hotkey hotkey;
};

struct overlay *overlay_open(const struct overlay_options *options, struct error *error);
/* Removes the badges. It takes a NULL. */
void overlay_close(struct overlay *overlay);

/* A window of that process. It may be destroyed at any time. */
void overlay_attach(struct overlay *overlay, uint32_t window, pid_t pid);
void overlay_show(struct overlay *overlay, enum collection_state state, bool is_compiling);

/* Readable when the next two may have news. */
int overlay_fd(const struct overlay *overlay);
/* Whether the hotkey was pressed since the last call. */
bool overlay_take_hotkey(struct overlay *overlay);
/* True, once, if a window has come to lack its badge and hotkey; it gives the cause. */
bool overlay_take_trouble(struct overlay *overlay, struct error *trouble);
