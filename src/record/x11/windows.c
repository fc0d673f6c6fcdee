#include "record/x11/windows.h"

#include <X11/keysym.h>

#define KEY_EVENTS (XCB_EVENT_MASK_KEY_PRESS | XCB_EVENT_MASK_KEY_RELEASE)

void windows_init(struct windows *windows, xcb_connection_t *connection,
                  const struct overlay_options *options)
{
    bool is_taken = options->hotkey.keysym == XK_F10;
    *windows = (struct windows){connection, *options};
    keys_init(&windows->keys, connection, options->hotkey.keysym, is_taken ? XK_F9 : XK_F10);
    if (options->shows_badge)
        badge_style_init(&windows->style, connection,
                         options->hears_hotkey ? options->hotkey.name : NULL,
                         is_taken ? "F9" : "F10");
}

void windows_free(struct windows *windows)
{
    vec_free(&windows->all);
}

static struct watched_window *find_window(struct windows *windows, xcb_window_t id)
{
    vec_each (window, &windows->all)
        if (window->id == id)
            return window;
    return NULL;
}

void windows_add(struct windows *windows, xcb_window_t id)
{
    xcb_connection_t *connection = windows->connection;
    xcb_get_window_attributes_reply_t *attributes =
        find_window(windows, id) ? NULL : XCB_ASK(connection, get_window_attributes, id);
    if (!attributes)
        return;
    /* Where the program takes keys in this very window, we keep none from rising further. */
    uint32_t events = XCB_EVENT_MASK_STRUCTURE_NOTIFY | XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY |
                      (attributes->all_event_masks & KEY_EVENTS ? KEY_EVENTS : 0);
    xcb.change_window_attributes(connection, id, XCB_CW_EVENT_MASK, &events);
    xcb_get_geometry_reply_t *geometry = XCB_ASK(connection, get_geometry, id);
    if (geometry) {
        struct watched_window *window = vec_push(&windows->all);
        *window = (struct watched_window){id, geometry->root};
        keys_listen(&windows->keys, geometry->root);
        if (windows->options.shows_badge)
            badge_create(&window->badge, &windows->style, id, attributes->colormap, geometry);
    }
    free(geometry);
    free(attributes);
}

void windows_show(struct windows *windows, enum collection_state state, bool is_compiling)
{
    windows->style.state = state;
    windows->style.is_compiling = is_compiling;
    vec_each (window, &windows->all)
        if (window->badge.window)
            badge_draw(&window->badge);
}

static void follow_badge(struct watched_window *window, const xcb_generic_event_t *event)
{
    const xcb_configure_notify_event_t *resized = (const void *)event;
    const xcb_map_notify_event_t *mapped = (const void *)event;
    if (event->response_type == XCB_CONFIGURE_NOTIFY && resized->window == window->id)
        badge_place(&window->badge, (struct badge_point){resized->width, resized->height});
    else if (event->response_type == XCB_MAP_NOTIFY && mapped->event == window->id)
        badge_place(&window->badge, window->badge.room); /* above a new sibling */
    else
        badge_take(&window->badge, event);
}

static void forget_window(struct windows *windows, xcb_window_t id)
{
    struct watched_window *window = find_window(windows, id);
    if (!window)
        return;
    if (window->badge.window)
        badge_free(&window->badge);
    vec_remove_unordered(&windows->all, window - windows->all.items);
}

bool windows_take(struct windows *windows, const xcb_generic_event_t *event)
{
    if (event->response_type == XCB_DESTROY_NOTIFY)
        forget_window(windows, ((const xcb_destroy_notify_event_t *)event)->window);
    xcb_window_t target;
    enum key_role key = keys_take(&windows->keys, event, &target);
    bool is_pressed = false;
    vec_each (window, &windows->all) {
        bool is_for_it = key && (target ? target == window->id
                                        : keys_go_to(&windows->keys, window->id, window->root));
        is_pressed |= is_for_it && key == KEY_CAPTURE;
        if (window->badge.window && is_for_it && key == KEY_MOVE)
            badge_next_corner(&window->badge);
        else if (window->badge.window)
            follow_badge(window, event);
    }
    return is_pressed && windows->options.hears_hotkey;
}
