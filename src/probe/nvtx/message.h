/* NVTX's three kinds of string, all as UTF-8. */
#pragma once

#include <wchar.h>

#include "probe/event.h"

struct message {
    struct text text; /* a null string has no bytes */
    char *mapped; /* holds a wide string that is too long for `local` */
    char local[256];
};

void message_from_wide(struct message *message, const wchar_t *wide);
void message_from_attributes(struct message *message, int32_t type, const void *value);
void message_release(struct message *message);

/* A copy that lasts, and serves as the handle of a registered string. */
const struct text *message_register(struct text text);
