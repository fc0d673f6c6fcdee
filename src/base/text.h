/* Text from a trace is untrusted. These keep it text in every kind of output. */
#pragma once

#include "base/buffer.h"

/* Decodes one character, and gives its length in bytes, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, uint32_t *character);
bool utf8_is_valid(const char *text);

/* Each byte that is not valid UTF-8 becomes \xNN, so that distinct names stay distinct. */
void text_add_repaired(struct buffer *out, const char *text);
void text_add_json(struct buffer *out, const char *text);
/* One field, quoted if needed, and with an apostrophe before what a spreadsheet would run. */
void text_add_csv(struct buffer *out, const char *text);
/* With control characters and direction overrides spelled out. */
void text_add_terminal(struct buffer *out, const char *text);
/* One word for a POSIX shell, quoted if needed. */
void text_add_shell_word(struct buffer *out, const char *text);

/* Beyond ASCII, that needs the C library to have the locale C.UTF-8. */
bool text_contains_in_any_case(const char *text, const char *part);

/* How many terminal columns the text takes. */
size_t text_width(const char *text);
/* At most `width` columns of the text; an ellipsis marks a cut. */
void text_add_clipped(struct buffer *out, const char *text, size_t width);

/* Finds the candidate that a mistyped word most likely meant. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is near */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
