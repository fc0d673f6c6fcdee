#include "record/x11/hotkey.h"

#include <X11/keysym.h>
#include <ctype.h>

static const struct hotkey named_keys[] = {
    {"F1", XK_F1},          {"F2", XK_F2},
    {"F3", XK_F3},          {"F4", XK_F4},
    {"F5", XK_F5},          {"F6", XK_F6},
    {"F7", XK_F7},          {"F8", XK_F8},
    {"F9", XK_F9},          {"F10", XK_F10},
    {"F11", XK_F11},        {"F12", XK_F12},
    {"Insert", XK_Insert},  {"Delete", XK_Delete},
    {"Home", XK_Home},      {"End", XK_End},
    {"PageUp", XK_Page_Up}, {"PageDown", XK_Page_Down},
    {"Escape", XK_Escape},  {"Space", XK_space},
    {"Tab", XK_Tab},        {"Enter", XK_Return},
    {"Return", XK_Return},  {"Pause", XK_Pause},
    {"Print", XK_Print},    {"ScrollLock", XK_Scroll_Lock},
};

/* X11 writes Page_Up. */
static bool is_same_name(const char *typed, const char *name)
{
    for (; *typed; typed++)
        if (*typed != '_' && tolower((uint8_t)*typed) != tolower((uint8_t)*name++))
            return false;
    return !*name;
}

bool hotkey_parse(const char *name, struct hotkey *key, struct error *error)
{
    if (isalnum((uint8_t)name[0]) && !name[1]) {
        *key = (struct hotkey){{(char)toupper(name[0])}, (uint32_t)tolower(name[0])};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(named_keys); i++)
        if (is_same_name(name, named_keys[i].name)) {
            *key = named_keys[i];
            return true;
        }
    return fail(
        error,
        "--hotkey takes F1 to F12, a letter, a digit, Space, Tab, Enter, Escape, Insert, Delete, "
        "Home, End, PageUp, PageDown, Pause, Print or ScrollLock, not '%s'",
        name);
}
