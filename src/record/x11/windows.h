/* The program's windows on one server, with their badges and keys. Every call may block. */
#pragma once

#include "base/vec.h"
#include "record/x11/badge.h"
#include "record/x11/keys.h"
#include "record/x11/overlay.h"

struct watched_window {
    xcb_window_t id, root;
    struct badge badge;
};

struct windows {
    xcb_connection_t *connection;
    struct overlay_options options;
    struct keys keys;
    struct badge_style style;
    VEC(struct watched_window) all;
};

void windows_init(struct windows *windows, xcb_connection_t *connection,
                  const struct overlay_options *options);
void windows_free(struct windows *windows);

/* One that is gone already, or known, is ignored. */
void windows_add(struct windows *windows, xcb_window_t id);
void windows_show(struct windows *windows, enum collection_state state, bool is_compiling);
/* True if the event is a press of the hotkey in one of them. */
bool windows_take(struct windows *windows, const xcb_generic_event_t *event);
