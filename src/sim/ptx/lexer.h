/* PTX as tokens. A lexer is a value: a copy marks a place to come back to. */
#pragma once

#include "sim/ptx/types.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN };

struct lexer {
    enum token_kind kind;
    struct view text; /* a directive's lacks its dot, and a string's its quotes */
    const char *start; /* of the token */
    const char *at, *end; /* what is left */
    uint32_t line;
};

struct literal {
    enum { LITERAL_INTEGER, LITERAL_SINGLE, LITERAL_DOUBLE } form;
    uint64_t bits;
};

struct lexer lexer_open(struct view text);
void lexer_advance(struct lexer *lexer);
void lexer_skip_line(struct lexer *lexer);

/* Each of these moves on only if it gives true. */
bool take_sign(struct lexer *lexer, char sign);
bool take_directive(struct lexer *lexer, const char *name);
bool take_word(struct lexer *lexer, struct view *word);
bool take_literal(struct lexer *lexer, struct literal *literal);
bool take_count(struct lexer *lexer, uint64_t *count);

/* As an operand of that type holds it. */
uint64_t literal_bits(struct literal literal, enum type type);

static inline bool at_sign(const struct lexer *lexer, char sign)
{
    return lexer->kind == TOKEN_SIGN && *lexer->text.at == sign;
}

static inline bool is_word(struct view word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.at, text, word.size) == 0;
}

static inline bool is_same_word(struct view a, struct view b)
{
    return a.size == b.size && (!a.at || !b.at || memcmp(a.at, b.at, a.size) == 0);
}

#define WORD(view) (int)MIN((view).size, 200), (view).at /* for "%.*s" */
