#include "record/x11/hotkey.h"

#include <X11/keysym.h>
#include <ctype.h>

#define CSI "\033["
#define SS3 "\033O"

/* The sequences are those of xterm, rxvt and the Linux console. */
static const struct hotkey named_keys[] = {
    {"F1", XK_F1, {SS3 "P", CSI "11~", CSI "[A"}},
    {"F2", XK_F2, {SS3 "Q", CSI "12~", CSI "[B"}},
    {"F3", XK_F3, {SS3 "R", CSI "13~", CSI "[C"}},
    {"F4", XK_F4, {SS3 "S", CSI "14~", CSI "[D"}},
    {"F5", XK_F5, {CSI "15~", CSI "[E"}},
    {"F6", XK_F6, {CSI "17~"}},
    {"F7", XK_F7, {CSI "18~"}},
    {"F8", XK_F8, {CSI "19~"}},
    {"F9", XK_F9, {CSI "20~"}},
    {"F10", XK_F10, {CSI "21~"}},
    {"F11", XK_F11, {CSI "23~"}},
    {"F12", XK_F12, {CSI "24~"}},
    {"Insert", XK_Insert, {CSI "2~"}},
    {"Delete", XK_Delete, {CSI "3~"}},
    {"Home", XK_Home, {CSI "H", SS3 "H", CSI "1~", CSI "7~"}},
    {"End", XK_End, {CSI "F", SS3 "F", CSI "4~", CSI "8~"}},
    {"PageUp", XK_Page_Up, {CSI "5~"}},
    {"PageDown", XK_Page_Down, {CSI "6~"}},
    {"Space", XK_space, {" "}},
    {"Tab", XK_Tab, {"\t"}},
    {"Enter", XK_Return, {"\n", "\r"}},
    {"Return", XK_Return, {"\n", "\r"}},
    {"Pause", XK_Pause},
    {"Print", XK_Print},
    {"ScrollLock", XK_Scroll_Lock},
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
        char small = (char)tolower(name[0]), capital = (char)toupper(name[0]);
        *key = (struct hotkey){{capital}, (uint32_t)small, {{small}, {capital}}};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(named_keys); i++)
        if (is_same_name(name, named_keys[i].name)) {
            *key = named_keys[i];
            return true;
        }
    return fail(error,
                "--hotkey takes F1 to F12, a letter, a digit, Space, Tab, Enter, Insert, Delete, "
                "Home, End, PageUp, PageDown, Pause, Print or ScrollLock, not '%s'",
                name);
}

/* Another key's sequence may end in our letter, so sequences are taken whole. */
static size_t size_of_first_key(struct view typed)
{
    if (typed.size < 3 || typed.at[0] != '\033' || (typed.at[1] != '[' && typed.at[1] != 'O'))
        return 1;
    size_t last = typed.at[2] == '[' ? 3 : 2;
    while (last < typed.size && typed.at[last] < '@')
        last++;
    return MIN(last + 1, typed.size);
}

bool hotkey_is_in(const struct hotkey *key, struct view typed)
{
    while (typed.size) {
        struct view one = view_take(&typed, size_of_first_key(typed));
        for (size_t i = 0; i < COUNT_OF(key->sequences); i++)
            if (strlen(key->sequences[i]) == one.size &&
                memcmp(key->sequences[i], one.at, one.size) == 0)
                return true;
    }
    return false;
}
