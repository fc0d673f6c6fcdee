#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <wctype.h>

size_t utf8_decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *character = value;
    return size;
}

bool utf8_is_valid(const char *text)
{
    uint32_t character;
    size_t size = strlen(text);
    unsigned char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)text[i];
    if (LIKELY(bits < 0x80))
        return true;
    while (*text && (size = utf8_decode(text, &character)))
        text += size;
    return size;
}

/* Copies the text, letting `escape` replace characters. It returns false for those it leaves. */
static ALWAYS_INLINE void add_escaped(struct buffer *out, const char *text,
                                      const char *invalid_prefix,
                                      bool (*escape)(struct buffer *, uint32_t))
{
    while (*text) {
        uint32_t character;
        size_t size = utf8_decode(text, &character);
        if (!size)
            buffer_format(out, "%s%02x", invalid_prefix, character);
        else if (!escape || !escape(out, character))
            buffer_add(out, text, size);
        text += MAX(size, 1);
    }
}

void text_add_repaired(struct buffer *out, const char *text)
{
    add_escaped(out, text, "\\x", NULL);
}

static bool is_control(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

static bool escape_json(struct buffer *out, uint32_t c)
{
    if (c == '"' || c == '\\')
        buffer_format(out, "\\%c", (int)c);
    else if (is_control(c))
        buffer_format(out, "\\u%04x", c);
    else
        return false;
    return true;
}

void text_add_json(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    add_escaped(out, text, "\\\\x", escape_json);
    buffer_add_char(out, '"');
}

static bool escape_csv(struct buffer *out, uint32_t c)
{
    if (c == '"')
        buffer_add_text(out, "\"\"");
    return c == '"';
}

void text_add_csv(struct buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n");
    char first = text[strspn(text, " ")];
    if (quoted)
        buffer_add_char(out, '"');
    if (first && strchr("=+-@\t\r", first))
        buffer_add_char(out, '\'');
    add_escaped(out, text, "\\x", escape_csv);
    if (quoted)
        buffer_add_char(out, '"');
}

static bool escape_terminal(struct buffer *out, uint32_t c)
{
    if (c == '\n' || c == '\t')
        buffer_add_text(out, c == '\n' ? "\\n" : "\\t");
    else if (is_control(c))
        buffer_format(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
    return is_control(c);
}

void text_add_terminal(struct buffer *out, const char *text)
{
    add_escaped(out, text, "\\x", escape_terminal);
}

void text_add_shell_word(struct buffer *out, const char *text)
{
    bool plain = *text;
    for (const char *at = text; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at));
    if (plain) {
        buffer_add_text(out, text);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buffer_add_text(out, "'\\''");
        else
            buffer_add_char(out, *text);
    buffer_add_char(out, '\'');
}

static bool begins_in_any_case(const char *text, const char *part, locale_t unicode)
{
    while (*part && *text) {
        uint32_t ours, theirs;
        size_t size = utf8_decode(text, &ours), part_size = utf8_decode(part, &theirs);
        if (!size || !part_size || towlower_l(ours, unicode) != towlower_l(theirs, unicode))
            return false;
        text += size;
        part += part_size;
    }
    return !*part;
}

bool text_contains_in_any_case(const char *text, const char *part)
{
    static locale_t unicode;
    const char *at = part;
    while (*at && isascii(*at))
        at++;
    if (*at && !unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!*at || !unicode)
        return strcasestr(text, part);
    while (*text && !begins_in_any_case(text, part, unicode))
        text++;
    return *text;
}

/* The main blocks only: wcwidth would tie the answer to the user's locale. */
static size_t character_width(uint32_t c)
{
    if ((c >= 0x300 && c < 0x370) || (c >= 0x200b && c <= 0x200f) || (c >= 0xfe00 && c < 0xfe10))
        return 0;
    bool wide = (c >= 0x1100 && c < 0x1160) || (c >= 0x2e80 && c < 0xa4d0) ||
                (c >= 0xac00 && c < 0xd7a4) || (c >= 0xf900 && c < 0xfb00) ||
                (c >= 0xff00 && c < 0xff61) || (c >= 0x1f300 && c < 0x1fb00) ||
                (c >= 0x20000 && c < 0x40000);
    return wide ? 2 : 1;
}

/* Walks over at most `limit` columns, and gives how many there were. */
static size_t advance_columns(const char **text, size_t limit)
{
    size_t width = 0;
    while (**text) {
        uint32_t character;
        size_t size = utf8_decode(*text, &character);
        if (character_width(character) > limit - width)
            break;
        width += character_width(character);
        *text += MAX(size, 1);
    }
    return width;
}

size_t text_width(const char *text)
{
    return advance_columns(&text, SIZE_MAX);
}

void text_add_clipped(struct buffer *out, const char *text, size_t width)
{
    const char *end = text;
    advance_columns(&end, width);
    bool cut = *end;
    if (cut) {
        end = text;
        advance_columns(&end, width ? width - 1 : 0);
    }
    buffer_add(out, text, (size_t)(end - text));
    if (cut && width)
        buffer_add_text(out, "…");
}

enum { LONGEST_WORD = 64 };

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_size = strnlen(a, LONGEST_WORD), b_size = strnlen(b, LONGEST_WORD);
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_size; i++)
        for (size_t j = 0; j <= b_size; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_size][b_size];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_size = strlen(suggestion->typed);
    size_t distance = edit_distance(suggestion->typed, candidate);
    if (typed_size >= 3 && strncmp(suggestion->typed, candidate, typed_size) == 0)
        distance = MIN(distance, 2);
    if (distance > MAX(typed_size / 3, 2) || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}
