/* libxcb, loaded when it is first needed, so that Tutti runs where there is no X. */
#pragma once

#include <X11/Xauth.h>
#include <xcb/xcb.h>
#include <xcb/xcbext.h>

#include "base/error.h"

/* clang-format off */
#define XCB_FUNCTIONS(X) \
    X(alloc_color) X(alloc_color_reply) X(change_gc) X(change_window_attributes) \
    X(configure_window) X(connect_to_display_with_auth_info) X(connect) X(connection_has_error) \
    X(create_gc) X(create_window) X(disconnect) X(flush) X(free_gc) X(generate_id) \
    X(get_extension_data) X(get_file_descriptor) X(get_geometry) X(get_geometry_reply) \
    X(get_input_focus) X(get_input_focus_reply) X(get_keyboard_mapping) \
    X(get_keyboard_mapping_reply) X(get_setup) X(get_window_attributes) \
    X(get_window_attributes_reply) X(image_text_8) X(map_window) X(open_font) X(poll_for_event) \
    X(poly_fill_rectangle) X(query_font) X(query_font_reply) X(query_pointer) \
    X(query_pointer_reply) X(query_tree) X(query_tree_reply) X(send_request) X(wait_for_reply)
/* clang-format on */

struct xcb_library {
#define XCB_MEMBER(name) __typeof__(xcb_##name) *(name);
    XCB_FUNCTIONS(XCB_MEMBER)
#undef XCB_MEMBER
    /* Of libXau, which libxcb links. */
    __typeof__(XauReadAuth) *read_auth;
    __typeof__(XauDisposeAuth) *dispose_auth;
};

extern struct xcb_library xcb;

bool xcb_library_load(struct error *error);

/* Makes a request and waits for its reply, which is to free. NULL if the request failed, as it
 * does for a window that is gone. */
#define XCB_ASK(connection, request, ...) \
    xcb.request##_reply(connection, xcb.request(connection, ##__VA_ARGS__), NULL)
