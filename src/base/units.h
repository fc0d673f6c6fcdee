/* Numbers as people read and write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that it can stand in a printf argument list. */
struct short_text {
    char text[40];
};

struct short_text format_duration(double ns); /* 12.3 ms */
struct short_text format_bytes(double bytes); /* 4.56 MB */
struct short_text format_count(int64_t count); /* 1,234,567 */
struct short_text format_real(double value); /* the shortest text that reads back the same */

/* Takes "250ms", "1.5 s", "2m" and the like. A bare number counts in `default_unit` ns. */
bool parse_duration(const char *text, int64_t default_unit, int64_t *ns);
