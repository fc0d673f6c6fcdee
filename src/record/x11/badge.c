#include "record/x11/badge.h"

#include <stdio.h>
#include <stdlib.h>

enum { MARGIN = 8, PADDING = 6, CORNERS = 4, FEWEST_LETTERS = sizeof "initialising compiling" - 1 };
enum { INK_PAPER = COLLECTION_UNAVAILABLE + 1, INK_TEXT, INK_HINT, INK_COMPILING };

static const uint32_t colors[BADGE_INKS] = {
    [COLLECTION_INITIALISING] = 0xa3adbc,
    [COLLECTION_READY] = 0x45c97f,
    [COLLECTION_WAITING] = 0xf2c744,
    [COLLECTION_TRACING] = 0xfa4448,
    [COLLECTION_UNAVAILABLE] = 0x566173,
    [INK_PAPER] = 0x14171c,
    [INK_TEXT] = 0xffffff,
    [INK_HINT] = 0xa9b1be,
    [INK_COMPILING] = 0xfb9a3c,
};

void badge_style_init(struct badge_style *style, xcb_connection_t *connection,
                      const char *capture_key, const char *move_key)
{
    /* The last is built into every server. */
    static const char *const fonts[] = {"9x15bold", "fixed"};
    *style = (struct badge_style){connection};
    for (size_t i = 0; i < COUNT_OF(fonts) && !style->letter_width; i++) {
        style->font = xcb.generate_id(connection);
        xcb.open_font(connection, style->font, (uint16_t)strlen(fonts[i]), fonts[i]);
        xcb_query_font_reply_t *font = XCB_ASK(connection, query_font, style->font);
        if (font) {
            style->letter_width = font->max_bounds.character_width;
            style->ascent = font->font_ascent;
            style->line_height = font->font_ascent + font->font_descent + 2;
        }
        free(font);
    }
    snprintf(style->hint, sizeof style->hint, "%s%s%s moves", capture_key ? capture_key : "",
             capture_key ? " captures, " : "", move_key);
}

static uint32_t mix_ink(xcb_connection_t *connection, xcb_colormap_t colormap, uint32_t color)
{
    enum { TO_16_BITS = 257 };
    xcb_alloc_color_reply_t *ink = XCB_ASK(
        connection, alloc_color, colormap, (uint16_t)((color >> 16) * TO_16_BITS),
        (uint16_t)((color >> 8 & 0xff) * TO_16_BITS), (uint16_t)((color & 0xff) * TO_16_BITS));
    uint32_t pixel = ink ? ink->pixel : color;
    free(ink);
    return pixel;
}

static int text_left(const struct badge_style *style)
{
    return 2 * PADDING + style->line_height;
}

void badge_create(struct badge *badge, const struct badge_style *style, xcb_window_t parent,
                  xcb_colormap_t colormap, const xcb_get_geometry_reply_t *geometry)
{
    xcb_connection_t *connection = style->connection;
    int letters = MAX((int)strlen(style->hint), FEWEST_LETTERS);
    *badge = (struct badge){
        .style = style,
        .window = xcb.generate_id(connection),
        .pen = xcb.generate_id(connection),
        .size = {text_left(style) + letters * style->letter_width + PADDING,
                 2 * (style->line_height + PADDING)},
        .inset = {MARGIN, MARGIN},
    };
    for (size_t i = 0; i < BADGE_INKS; i++)
        badge->inks[i] = mix_ink(connection, colormap, colors[i]);
    uint32_t events = XCB_EVENT_MASK_EXPOSURE | XCB_EVENT_MASK_BUTTON_PRESS |
                      XCB_EVENT_MASK_BUTTON_RELEASE | XCB_EVENT_MASK_BUTTON_1_MOTION;
    xcb.create_window(connection, XCB_COPY_FROM_PARENT, badge->window, parent, MARGIN, MARGIN,
                      (uint16_t)badge->size.x, (uint16_t)badge->size.y, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT,
                      XCB_CW_BACK_PIXEL | XCB_CW_EVENT_MASK,
                      (uint32_t[]){badge->inks[INK_PAPER], events});
    xcb.create_gc(connection, badge->pen, badge->window, XCB_GC_BACKGROUND | XCB_GC_FONT,
                  (uint32_t[]){badge->inks[INK_PAPER], style->font});
    badge_place(badge, (struct badge_point){geometry->width, geometry->height});
    xcb.map_window(connection, badge->window);
}

void badge_free(struct badge *badge)
{
    xcb.free_gc(badge->style->connection, badge->pen);
}

static void draw_text(const struct badge *badge, unsigned ink, struct badge_point cell,
                      const char *text)
{
    const struct badge_style *style = badge->style;
    xcb.change_gc(style->connection, badge->pen, XCB_GC_FOREGROUND, &badge->inks[ink]);
    xcb.image_text_8(style->connection, (uint8_t)strlen(text), badge->window, badge->pen,
                     (int16_t)(text_left(style) + cell.x * style->letter_width),
                     (int16_t)(PADDING + 1 + style->ascent + cell.y * style->line_height), text);
}

void badge_draw(const struct badge *badge)
{
    const struct badge_style *style = badge->style;
    xcb_rectangle_t light = {0, 0, (uint16_t)(text_left(style) - PADDING), (uint16_t)badge->size.y};
    xcb.change_gc(style->connection, badge->pen, XCB_GC_FOREGROUND, &badge->inks[style->state]);
    xcb.poly_fill_rectangle(style->connection, badge->window, badge->pen, 1, &light);
    char word[sizeof "initialising "]; /* padded, to cover a longer one */
    snprintf(word, sizeof word, "%-13s", collection_state_name(style->state));
    draw_text(badge, INK_TEXT, (struct badge_point){0, 0}, word);
    draw_text(badge, INK_COMPILING, (struct badge_point){sizeof word - 1, 0},
              style->is_compiling ? "compiling" : "         ");
    draw_text(badge, INK_HINT, (struct badge_point){0, 1}, style->hint);
}

static struct badge_point slack_of(const struct badge *badge)
{
    return (struct badge_point){MAX(badge->room.x - badge->size.x, 0),
                                MAX(badge->room.y - badge->size.y, 0)};
}

/* Turns an inset into a place within the parent, or the other way. */
static struct badge_point mirrored(const struct badge *badge, struct badge_point point)
{
    struct badge_point slack = slack_of(badge);
    int x = MIN(MAX(point.x, 0), slack.x), y = MIN(MAX(point.y, 0), slack.y);
    return (struct badge_point){badge->corner == 1 || badge->corner == 2 ? slack.x - x : x,
                                badge->corner >= 2 ? slack.y - y : y};
}

void badge_place(struct badge *badge, struct badge_point room)
{
    badge->room = room;
    struct badge_point place = mirrored(badge, badge->inset);
    xcb.configure_window(badge->style->connection, badge->window,
                         XCB_CONFIG_WINDOW_X | XCB_CONFIG_WINDOW_Y | XCB_CONFIG_WINDOW_STACK_MODE,
                         (uint32_t[]){place.x, place.y, XCB_STACK_MODE_ABOVE});
}

void badge_next_corner(struct badge *badge)
{
    badge->corner = (badge->corner + 1) % CORNERS;
    badge->inset = (struct badge_point){MARGIN, MARGIN};
    badge_place(badge, badge->room);
}

/* From then on it keeps its distance from the nearest corner. */
static void drag_to(struct badge *badge, struct badge_point place)
{
    struct badge_point slack = slack_of(badge);
    bool is_right = place.x > slack.x / 2;
    badge->corner = place.y > slack.y / 2 ? 3 - is_right : is_right;
    badge->inset = mirrored(badge, place);
    badge_place(badge, badge->room);
}

void badge_take(struct badge *badge, const xcb_generic_event_t *event)
{
    const xcb_button_press_event_t *pointer = (const void *)event;
    uint8_t type = event->response_type;
    if (type == XCB_EXPOSE && ((const xcb_expose_event_t *)event)->window == badge->window)
        badge_draw(badge);
    if (type < XCB_BUTTON_PRESS || type > XCB_MOTION_NOTIFY || pointer->event != badge->window)
        return;
    if (type == XCB_MOTION_NOTIFY && badge->is_dragged) {
        drag_to(badge, (struct badge_point){pointer->root_x + badge->grip.x,
                                            pointer->root_y + badge->grip.y});
    } else if (type != XCB_MOTION_NOTIFY && pointer->detail == XCB_BUTTON_INDEX_1) {
        struct badge_point place = mirrored(badge, badge->inset);
        badge->is_dragged = type == XCB_BUTTON_PRESS;
        badge->grip = (struct badge_point){place.x - pointer->root_x, place.y - pointer->root_y};
    }
}
