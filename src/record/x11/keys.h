/* Hears keys without taking them from anybody.
 *
 * A grab would take them. So would asking for a window's key events, where the program expects
 * them to rise to a parent; and none come if it uses XInput 2, as SDL and GTK do. XInput's raw
 * events have neither fault, but say nothing of the focus. */
#pragma once

#include "record/x11/library.h"

enum key_role { KEY_NONE, KEY_CAPTURE, KEY_MOVE, KEY_ROLE_COUNT };

struct keys {
    xcb_connection_t *connection;
    uint32_t keysyms[KEY_ROLE_COUNT];
    uint8_t roles[256]; /* by key code */
    bool is_down[256];
    uint8_t input_opcode; /* 0 if the server has no raw events */
    xcb_timestamp_t last_release;
};

void keys_init(struct keys *keys, xcb_connection_t *connection, uint32_t capture, uint32_t move);
void keys_listen(struct keys *keys, xcb_window_t root);

/* The key that the event presses, unless it only repeats it. `*window` is where it went, or 0 if
 * that depends on the focus. */
enum key_role keys_take(struct keys *keys, const xcb_generic_event_t *event, xcb_window_t *window);
/* Whether keys now go to that window, or to another part of its top-level window. */
bool keys_go_to(const struct keys *keys, xcb_window_t window, xcb_window_t root);
