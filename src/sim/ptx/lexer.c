#include "sim/ptx/lexer.h"

#include <ctype.h>
#include <stdlib.h>

const char *const space_names[SPACE_COUNT] = {"generic", "global", "shared",
                                              "local",   "const",  "param"};

enum type type_named(struct view word)
{
    for (enum type type = TYPE_pred; type < TYPE_COUNT; type++)
        if (is_word(word, type_facts[type].name))
            return type;
    return TYPE_none;
}

enum space space_named(struct view word)
{
    for (enum space space = SPACE_GLOBAL; space < SPACE_COUNT; space++)
        if (is_word(word, space_names[space]))
            return space;
    if (is_word(word, "param::entry") || is_word(word, "param::func"))
        return SPACE_PARAM;
    return is_word(word, "shared::cta") ? SPACE_SHARED : SPACE_GENERIC;
}

static char peek(const struct lexer *lexer, size_t ahead)
{
    return (char)(ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : 0);
}

static void skip_blanks(struct lexer *lexer)
{
    for (bool in_comment = false; lexer->at < lexer->end;) {
        char own = *lexer->at, next = peek(lexer, 1);
        if (in_comment ? own == '*' && next == '/' : own == '/' && next == '*') {
            in_comment = !in_comment;
            lexer->at += 2;
        } else if (!in_comment && own == '/' && next == '/') {
            const char *end = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
            lexer->at = end ? end : lexer->end;
        } else if (in_comment || (unsigned char)own <= ' ') {
            lexer->line += *lexer->at++ == '\n';
        } else {
            return;
        }
    }
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static size_t measure_name(const struct lexer *lexer, bool has_dots)
{
    for (size_t size = 1;; size++) {
        char own = peek(lexer, size);
        bool is_exponent = lexer->kind == TOKEN_NUMBER && (own == '-' || own == '+') &&
                           tolower(peek(lexer, size - 1)) == 'e' &&
                           !strchr("xXfFdD", peek(lexer, 1));
        if (own == ':' && peek(lexer, size + 1) == ':')
            size++;
        else if (!is_in_name(own) && !(has_dots && own == '.') && !is_exponent)
            return size;
    }
}

void lexer_advance(struct lexer *lexer)
{
    skip_blanks(lexer);
    char first = peek(lexer, 0);
    size_t size = first != 0, before = 0, after = 0;
    lexer->start = lexer->at;
    lexer->kind = !first                              ? TOKEN_END
                  : isdigit((unsigned char)first)     ? TOKEN_NUMBER
                  : is_in_name(first) || first == '%' ? TOKEN_WORD
                  : first == '.'                      ? TOKEN_DIRECTIVE
                  : first == '"'                      ? TOKEN_STRING
                                                      : TOKEN_SIGN;
    if (lexer->kind == TOKEN_STRING) {
        while (peek(lexer, size) && !strchr("\"\n", peek(lexer, size)))
            size++;
        before = 1;
        size += after = peek(lexer, size) == '"';
    } else if (lexer->kind != TOKEN_END && lexer->kind != TOKEN_SIGN) {
        before = lexer->kind == TOKEN_DIRECTIVE;
        size = measure_name(lexer, !before);
    }
    lexer->text = view_of(lexer->at + before, size - before - after);
    lexer->at += size;
}

struct lexer lexer_open(struct view text)
{
    struct lexer lexer = {.at = text.at, .end = text.at + text.size, .line = 1};
    lexer_advance(&lexer);
    return lexer;
}

void lexer_skip_line(struct lexer *lexer)
{
    for (uint32_t line = lexer->line; lexer->kind != TOKEN_END && lexer->line == line;)
        lexer_advance(lexer);
}

static bool take_if(struct lexer *lexer, bool fits)
{
    if (fits)
        lexer_advance(lexer);
    return fits;
}

bool take_sign(struct lexer *lexer, char sign)
{
    return take_if(lexer, at_sign(lexer, sign));
}

bool take_directive(struct lexer *lexer, const char *name)
{
    return take_if(lexer, lexer->kind == TOKEN_DIRECTIVE && is_word(lexer->text, name));
}

bool take_word(struct lexer *lexer, struct view *word)
{
    *word = lexer->text;
    return take_if(lexer, lexer->kind == TOKEN_WORD);
}

static bool read_number(struct view token, struct literal *literal)
{
    char text[72] = "", *end;
    memcpy(text, token.at, MIN(token.size, sizeof text - 1));
    int radix = text[0] == '0' ? tolower(text[1]) : 0;
    if (radix == 'f' || radix == 'd')
        *literal = (struct literal){radix == 'f' ? LITERAL_SINGLE : LITERAL_DOUBLE,
                                    strtoull(text + 2, &end, 16)};
    else if (radix != 'x' && strpbrk(text, ".eE"))
        *literal = (struct literal){LITERAL_DOUBLE, (uint64_t)double_bits(strtod(text, &end))};
    else
        *literal = (struct literal){LITERAL_INTEGER, radix == 'b' ? strtoull(text + 2, &end, 2)
                                                                  : strtoull(text, &end, 0)};
    return !end[*end == 'U'];
}

bool take_literal(struct lexer *lexer, struct literal *literal)
{
    struct lexer ahead = *lexer;
    bool is_negative = take_sign(&ahead, '-');
    if (ahead.kind == TOKEN_WORD && is_word(ahead.text, "WARP_SZ"))
        *literal = (struct literal){LITERAL_INTEGER, 32};
    else if (ahead.kind != TOKEN_NUMBER || !read_number(ahead.text, literal))
        return false;
    if (is_negative)
        literal->bits = literal->form == LITERAL_INTEGER
                            ? -literal->bits
                            : literal->bits ^ UINT64_C(1)
                                                  << (literal->form == LITERAL_SINGLE ? 31 : 63);
    *lexer = ahead;
    return take_if(lexer, true);
}

bool take_count(struct lexer *lexer, uint64_t *count)
{
    struct literal literal;
    if (lexer->kind != TOKEN_NUMBER || !take_literal(lexer, &literal))
        return false;
    *count = literal.bits;
    return true;
}

uint64_t literal_bits(struct literal literal, enum type type)
{
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)literal.bits};
    double value = literal.form == LITERAL_SINGLE   ? single.value
                   : literal.form == LITERAL_DOUBLE ? bits_double((int64_t)literal.bits)
                                                    : (double)(int64_t)literal.bits;
    if (type == TYPE_f64 && literal.form != LITERAL_DOUBLE)
        return (uint64_t)double_bits(value);
    if (type != TYPE_f32 || literal.form == LITERAL_SINGLE)
        return literal.bits;
    single.value = (float)value;
    return single.bits;
}
