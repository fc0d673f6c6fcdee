/* A key of X11, by its name. */
#pragma once

#include "base/error.h"

#define USUAL_HOTKEY "F11"

struct hotkey {
    char name[12];
    uint32_t keysym;
};

/* Takes F1 to F12, names such as Home or Space, a letter or a digit, in any case. */
bool hotkey_parse(const char *name, struct hotkey *key, struct error *error);
