#include "record/console_lines.h"

#include "base/utf8.h"

enum { ESCAPE = 0x1b, DELETE = 0x7f };

static bool continues_character(char c)
{
    return (c & 0xc0) == 0x80;
}

/* True if the byte is part of a sequence. None outlasts its line, so binary hides little. */
static bool skip_escape(enum escape_state *state, uint8_t c)
{
    enum escape_state before = *state;
    *state = c == ESCAPE ? ESCAPE_BEGUN : ESCAPE_NONE;
    if (c == ESCAPE || before == ESCAPE_NONE)
        return c == ESCAPE;
    if (before == ESCAPE_STRING) {
        *state = c >= ' ' ? ESCAPE_STRING : ESCAPE_NONE;
        return c >= ' ' || c == '\a';
    }
    if (c < ' ' || c >= DELETE)
        return false;
    if (before == ESCAPE_CONTROL)
        *state = c < '@' ? ESCAPE_CONTROL : ESCAPE_NONE;
    else if (c == '[')
        *state = ESCAPE_CONTROL;
    else if (strchr("]P_^X", c))
        *state = ESCAPE_STRING;
    else if (c < '0')
        *state = ESCAPE_BEGUN;
    return true;
}

static void erase_character(struct buffer *text)
{
    for (size_t size = 1; text->count; size++)
        if (!continues_character(text->items[--text->count]) || size == UTF8_LONGEST)
            return;
}

/* True if it ends a line. */
static bool take_byte(struct line_splitter *splitter, uint8_t c, int64_t ts)
{
    struct buffer *text = &splitter->text;
    if (skip_escape(&splitter->escape, c))
        return false;
    if (!text->count)
        splitter->ts = ts;
    bool was_ended = splitter->follows_return;
    if (c == '\r') {
        splitter->follows_return |= text->count > 0;
        return text->count;
    }
    splitter->follows_return = false;
    if (c == '\n')
        return !was_ended;
    if (c == '\b')
        erase_character(text);
    else if ((c < ' ' && c != '\t') || c == DELETE)
        buffer_format(text, "\\x%02x", c);
    else
        buffer_add_char(text, (char)c);
    return false;
}

static bool must_cut_before(const struct line_splitter *splitter, uint8_t c)
{
    size_t room = continues_character((char)c) ? UTF8_LONGEST : 0;
    return splitter->text.count >= LONGEST_LINE + room && c != '\n' && c != '\r';
}

bool line_splitter_next(struct line_splitter *splitter, struct view *bytes, int64_t ts)
{
    if (splitter->is_given)
        splitter->text.count = 0;
    splitter->is_given = splitter->is_cut = false;
    while (bytes->size && !splitter->is_given) {
        uint8_t c = bytes->at[0];
        splitter->is_cut = must_cut_before(splitter, c);
        if (!splitter->is_cut)
            view_take(bytes, 1);
        splitter->is_given = splitter->is_cut || take_byte(splitter, c, ts);
    }
    return splitter->is_given;
}

bool line_splitter_last(const struct line_splitter *splitter)
{
    return splitter->text.count && !splitter->is_given;
}
