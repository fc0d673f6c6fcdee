/* Text, without the help of libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes it in decimal, with no NUL, and gives its end. */
static inline char *put_number(char *at, uint64_t number)
{
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    for (size_t i = digits; i-- > 0; number /= 10)
        at[i] = (char)('0' + number % 10);
    return at + digits;
}

/* A sanitizer's strcmp does not work while it is still looking up libc's. */
static inline bool is_same_text(const volatile char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}
