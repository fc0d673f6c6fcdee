#include "record/x11/keys.h"

#include <X11/extensions/XI2proto.h>
#include <stdlib.h>

enum { SENT_BY_CLIENT = 0x80, LEVELS_SEARCHED = 4 };

static xcb_extension_t input_extension = {"XInputExtension"};

static void find_codes(struct keys *keys)
{
    const xcb_setup_t *setup = xcb.get_setup(keys->connection);
    if (!setup)
        return;
    xcb_get_keyboard_mapping_reply_t *map =
        XCB_ASK(keys->connection, get_keyboard_mapping, setup->min_keycode,
                (uint8_t)(setup->max_keycode - setup->min_keycode + 1));
    memset(keys->roles, KEY_NONE, sizeof keys->roles);
    for (uint32_t i = 0; map && map->keysyms_per_keycode && i < map->length; i++) {
        xcb_keysym_t keysym = ((const xcb_keysym_t *)(map + 1))[i];
        uint8_t code = (uint8_t)(setup->min_keycode + i / map->keysyms_per_keycode);
        for (unsigned role = KEY_CAPTURE; role < KEY_ROLE_COUNT; role++)
            if (keysym == keys->keysyms[role] && i % map->keysyms_per_keycode < LEVELS_SEARCHED)
                keys->roles[code] = (uint8_t)role;
    }
    free(map);
}

/* Two requests are not worth another library. libxcb fills in their first four bytes. */
static unsigned send_input_request(struct keys *keys, uint8_t opcode, void *bytes, size_t size,
                                   bool has_reply)
{
    struct iovec parts[3] = {[2] = {bytes, size}}; /* it uses the two before the first */
    return xcb.send_request(keys->connection, has_reply ? XCB_REQUEST_CHECKED : 0, parts + 2,
                            &(xcb_protocol_request_t){1, &input_extension, opcode, !has_reply});
}

void keys_init(struct keys *keys, xcb_connection_t *connection, uint32_t capture, uint32_t move)
{
    *keys = (struct keys){connection, {[KEY_CAPTURE] = capture, [KEY_MOVE] = move}};
    find_codes(keys);
    const xcb_query_extension_reply_t *input = xcb.get_extension_data(connection, &input_extension);
    if (!input || !input->present)
        return;
    /* From 2.1, raw events also come while somebody has grabbed the keyboard. */
    xXIQueryVersionReq request = {.major_version = 2, .minor_version = 1};
    xXIQueryVersionReply *reply = xcb.wait_for_reply(
        connection, send_input_request(keys, X_XIQueryVersion, &request, sizeof request, true),
        NULL);
    if (reply && reply->major_version >= 2)
        keys->input_opcode = input->major_opcode;
    free(reply);
}

void keys_listen(struct keys *keys, xcb_window_t root)
{
    struct {
        xXISelectEventsReq head;
        xXIEventMask mask;
        uint8_t bits[4];
    } request = {{.win = root, .num_masks = 1}, {XIAllMasterDevices, 1}};
    XISetMask(request.bits, XI_RawKeyPress);
    XISetMask(request.bits, XI_RawKeyRelease);
    if (keys->input_opcode)
        send_input_request(keys, X_XISelectEvents, &request, sizeof request, false);
}

static enum key_role take_raw(struct keys *keys, const xXIRawEvent *event)
{
    uint8_t code = (uint8_t)event->detail;
    bool was_down = keys->is_down[code];
    keys->is_down[code] = event->evtype == XI_RawKeyPress && keys->roles[code];
    return keys->is_down[code] && !was_down && !(event->flags & XIKeyRepeat) ? keys->roles[code]
                                                                             : KEY_NONE;
}

/* One that a tool sent to the window has no raw twin. A repeat has the time of a release. */
static enum key_role take_plain(struct keys *keys, const xcb_key_press_event_t *event)
{
    if ((event->response_type & ~SENT_BY_CLIENT) == XCB_KEY_RELEASE) {
        keys->last_release = event->time;
        return KEY_NONE;
    }
    bool counts = (event->response_type & SENT_BY_CLIENT) ||
                  (!keys->input_opcode && event->time != keys->last_release);
    return counts ? keys->roles[event->detail] : KEY_NONE;
}

enum key_role keys_take(struct keys *keys, const xcb_generic_event_t *event, xcb_window_t *window)
{
    *window = 0;
    switch (event->response_type & ~SENT_BY_CLIENT) {
    case XCB_GE_GENERIC:
        return take_raw(keys, (const xXIRawEvent *)event);
    case XCB_KEY_PRESS:
    case XCB_KEY_RELEASE:
        *window = ((const xcb_key_press_event_t *)event)->event;
        return take_plain(keys, (const xcb_key_press_event_t *)event);
    case XCB_MAPPING_NOTIFY:
        find_codes(keys);
        return KEY_NONE;
    default:
        return KEY_NONE;
    }
}

/* The child of the root that it lies in; 0 if there is none. */
static xcb_window_t top_level_of(xcb_connection_t *connection, xcb_window_t window)
{
    while (window) {
        xcb_query_tree_reply_t *tree = XCB_ASK(connection, query_tree, window);
        bool is_top = tree && tree->parent == tree->root;
        xcb_window_t parent = tree ? tree->parent : 0;
        free(tree);
        if (is_top)
            break;
        window = parent;
    }
    return window;
}

bool keys_go_to(const struct keys *keys, xcb_window_t window, xcb_window_t root)
{
    xcb_get_input_focus_reply_t *focus = XCB_ASK(keys->connection, get_input_focus);
    xcb_window_t target = focus ? focus->focus : 0;
    free(focus);
    if (target == XCB_INPUT_FOCUS_POINTER_ROOT || target == root) {
        xcb_query_pointer_reply_t *pointer = XCB_ASK(keys->connection, query_pointer, root);
        target = pointer ? pointer->child : 0;
        free(pointer);
    }
    target = top_level_of(keys->connection, target);
    return target && target == top_level_of(keys->connection, window);
}
