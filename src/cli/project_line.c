#include "cli/project_line.h"

#include <ctype.h>

#include "base/text.h"

/* In bytes; 0 if it is none. Text that was pasted from a page has Unicode's. */
static size_t size_of_blank(const char *text)
{
    uint32_t c = 0;
    size_t size = utf8_decode(text, &c);
    bool is_blank = c == ' ' || c == '\t' || c == '\f' || c == 0x1a || c == 0xa0 ||
                    (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x3000 || c == 0xfeff;
    return is_blank ? size : 0;
}

static char *after_blanks(char *text)
{
    for (size_t size; (size = size_of_blank(text));)
        text += size;
    return text;
}

static bool is_curly_quote(const char *text)
{
    uint32_t c = 0;
    return utf8_decode(text, &c) && c >= 0x2018 && c <= 0x201e;
}

/* Ends the value before its comment and last blanks. Blanks outside quotes become spaces. */
static bool tidy_value(char *value, struct error *error)
{
    char quote = 0, *out = value, *end = value;
    for (const char *at = value; *at && (quote || *at != '#' || (out == end && out != value));) {
        size_t blank = quote ? 0 : size_of_blank(at);
        if (blank) {
            *out++ = ' ';
            at += blank;
            continue;
        }
        if (out == end ? out == value && is_curly_quote(at) : is_curly_quote(at))
            return fail(error, "%.3s is a curly quote; write \" or '", at);
        if (*at == '\\' && at[1] && quote != '\'')
            *out++ = *at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\'') && strchr(at + 1, *at))
            quote = *at;
        *out++ = *at++;
        end = out;
    }
    *end = '\0';
    return true;
}

bool project_line_split(char *text, struct project_line *line, struct error *error)
{
    *line = (struct project_line){0};
    char *start = after_blanks(text);
    if (!*start || *start == '#')
        return true;
    char *name = start + strspn(start, "-"), *end = name;
    while (isalnum((uint8_t)*end) || *end == '-' || *end == '_')
        end++;
    char *value = after_blanks(end);
    bool has_sign = *value == '=' || *value == ':';
    if (end == name || (value == end && *end && !has_sign))
        return fail(error, "expected a line such as 'trace = vulkan', not '%.60s'", start);
    value = after_blanks(value + has_sign);
    if (!tidy_value(value, error))
        return false;
    *line = (struct project_line){name, has_sign || *value ? value : NULL};
    *end = '\0';
    return true;
}

char *project_line_unquote(const char *value, struct arena *arena, struct error *error)
{
    size_t size = strlen(value);
    if (*value != '"' && *value != '\'')
        return arena_strdup(arena, value);
    if (size > 1 && value[size - 1] == *value)
        return arena_copy(arena, value + 1, size - 2);
    error_set(error, "the value begins with %c, but does not end with it", *value);
    return NULL;
}
