/* Writing UTF-8. Header-only, because the probe shares it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_LONGEST = 4 };

static inline bool utf16_is_lead(uint32_t unit)
{
    return unit >= 0xd800 && unit < 0xdc00;
}

static inline bool utf16_is_trail(uint32_t unit)
{
    return unit >= 0xdc00 && unit < 0xe000;
}

static inline uint32_t utf16_join(uint32_t lead, uint32_t trail)
{
    return 0x10000 + ((lead & 0x3ff) << 10 | (trail & 0x3ff));
}

/* Gives the number of bytes. What is no character becomes U+FFFD. */
static inline size_t utf8_encode(char *out, uint32_t c)
{
    if (c > 0x10ffff || utf16_is_lead(c) || utf16_is_trail(c))
        c = 0xfffd;
    size_t size = c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, c >>= 6)
        out[i] = (char)(0x80 | (c & 0x3f));
    out[0] = (char)(size == 1 ? c : 0xff00U >> size | c);
    return size;
}
