/* Turns a stream's bytes into lines of plain text. A carriage return also ends a line, so each
 * state of a progress bar is one. Escape sequences are left out, and other controls spelled \xNN.
 */
#pragma once

#include "base/buffer.h"

enum { LONGEST_LINE = 16384 };

enum escape_state { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_CONTROL, ESCAPE_STRING };

/* A zeroed one is ready. */
struct line_splitter {
    struct buffer text;
    int64_t ts; /* of its first character */
    bool is_cut; /* it goes on in the next line */
    bool is_given, follows_return;
    enum escape_state escape;
};

/* Takes bytes, which came at `ts`, until a line is whole. That lasts until the next call. */
bool line_splitter_next(struct line_splitter *splitter, struct view *bytes, int64_t ts);
/* Whether a line without an end is left. */
bool line_splitter_last(const struct line_splitter *splitter);
