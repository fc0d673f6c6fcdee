/* A key by its name, as X11 and a terminal each report it. */
#pragma once

#include "base/error.h"
#include "base/view.h"

#define USUAL_HOTKEY "F11"

struct hotkey {
    char name[12];
    uint32_t keysym;
    char sequences[4][8]; /* what terminals send for it; the unused are empty */
};

/* Takes F1 to F12, names such as Home or Space, a letter or a digit, in any case. */
bool hotkey_parse(const char *name, struct hotkey *key, struct error *error);
/* Whether the key is among what one read from a terminal gave. */
bool hotkey_is_in(const struct hotkey *key, struct view typed);
