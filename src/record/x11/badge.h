/* The badge is a child of the program's window, so the server keeps it above what is presented. */
#pragma once

#include "record/capture/state.h"
#include "record/x11/library.h"

enum { BADGE_INKS = COLLECTION_UNAVAILABLE + 5 };

/* What all the badges on one server share. */
struct badge_style {
    xcb_connection_t *connection;
    xcb_font_t font;
    int letter_width, ascent, line_height;
    char hint[48];
    enum collection_state state;
    bool is_compiling;
};

struct badge_point {
    int x, y;
};

struct badge {
    const struct badge_style *style;
    xcb_window_t window;
    xcb_gcontext_t pen;
    uint32_t inks[BADGE_INKS];
    struct badge_point room, size; /* of the program's window, and its own */
    unsigned corner; /* clockwise from the top left */
    struct badge_point inset; /* from that corner */
    bool is_dragged;
    struct badge_point grip; /* its place less the pointer's */
};

/* `capture_key` is NULL where no key starts a capture. */
void badge_style_init(struct badge_style *style, xcb_connection_t *connection,
                      const char *capture_key, const char *move_key);

void badge_create(struct badge *badge, const struct badge_style *style, xcb_window_t parent,
                  xcb_colormap_t colormap, const xcb_get_geometry_reply_t *geometry);
/* The window goes with its parent, or with the connection. */
void badge_free(struct badge *badge);

void badge_draw(const struct badge *badge);
/* Puts it on top, in a parent of that size. */
void badge_place(struct badge *badge, struct badge_point room);
void badge_next_corner(struct badge *badge);
/* Redraws and drags it. Other windows' events are ignored. */
void badge_take(struct badge *badge, const xcb_generic_event_t *event);
