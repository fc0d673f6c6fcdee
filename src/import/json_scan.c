#include "import/json_scan.h"

#include <ctype.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

struct token {
    const char *text;
    uint32_t size;
    enum json_escapes escapes;
};

static void note_flaw(struct json_scan *scan, const char *at, enum json_flaw flaw)
{
    if (scan->flaw_at)
        return;
    scan->flaw_at = at;
    scan->flaw = flaw;
}

/* The next quote, backslash or control character. The zeros after the input stop it. */
static ALWAYS_INLINE const char *find_special(const char *at)
{
#ifdef __SSE2__
    _Static_assert(READER_PADDING >= sizeof(__m128i), "a load may begin at the input's end");
    for (;; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        int found = _mm_movemask_epi8(_mm_or_si128(controls, marks));
        if (found)
            return at + __builtin_ctz(found);
    }
#else
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= 0x20)
        at++;
    return at;
#endif
}

static bool is_valid_escape(const char *backslash)
{
    if (backslash[1] != 'u')
        return backslash[1] && strchr("\"\\/bfnrt", backslash[1]);
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)backslash[i]))
            return false;
    return true;
}

static bool may_end_string(const char *quote, const char *end)
{
    const char *next = json_skip_space(quote + 1);
    if (*next == ',' || *next == '}' || *next == ']') {
        const char *after = json_skip_space(next + 1);
        return after == end ||
               (*after && strchr(*next == ',' ? "\"{[}]-0123456789" : ",}]", *after));
    }
    return next == end || *next == ':';
}

/* Goes on from the first character that is not plain. NULL if the input ends within the string. */
static NOINLINE const char *scan_unusual_string(struct json_scan *scan, const char *at,
                                                struct token *token)
{
    bool has_control = false, has_quote = false;
    for (; at < scan->end; at = find_special(at + 1)) {
        if (*at == '"' && (!scan->guesses_quotes || may_end_string(at, scan->end)))
            break;
        if (*at == '\\' && scan->guesses_quotes && at[1] == '"' &&
            may_end_string(at + 1, scan->end)) {
            token->escapes = ESCAPES_LITERAL;
        } else if (*at == '\\') {
            bool is_valid = is_valid_escape(at);
            token->escapes = MAX(token->escapes, is_valid ? ESCAPES_VALID : ESCAPES_LITERAL);
            if (!is_valid)
                note_flaw(scan, at, FLAW_ESCAPE);
            at += is_valid;
        } else {
            note_flaw(scan, at, FLAW_IN_STRING);
            *(*at == '"' ? &has_quote : &has_control) = true;
        }
    }
    scan->repairs[JSON_BAD_ESCAPE] += token->escapes == ESCAPES_LITERAL;
    scan->repairs[JSON_CONTROL_CHARACTER] += has_control;
    scan->repairs[JSON_UNESCAPED_QUOTE] += has_quote;
    return at < scan->end ? at : NULL;
}

/* `at` is on the opening quote. Gives the place after the closing one, or NULL. */
static ALWAYS_INLINE const char *scan_string(struct json_scan *scan, const char *at,
                                             struct token *token)
{
    token->text = at + 1;
    token->escapes = ESCAPES_NONE;
    at = find_special(at + 1);
    if (UNLIKELY(*at != '"' || scan->guesses_quotes) &&
        !(at = scan_unusual_string(scan, at, token)))
        return NULL;
    token->size = (uint32_t)(at - token->text);
    return at + 1;
}

static bool is_word_character(char c)
{
    return (unsigned char)(c - '0') < 10 || (unsigned char)((c | 0x20) - 'a') < 26 || c == '.' ||
           c == '-' || c == '+';
}

/* False if the word is no value at all. */
static NOINLINE bool classify_word(struct json_scan *scan, struct json_value *value)
{
    static const struct {
        const char *word;
        enum json_type type;
    } words[] = {{"true", JSON_TRUE},      {"false", JSON_FALSE}, {"null", JSON_NULL},
                 {"none", JSON_NULL},      {"nan", JSON_NUMBER},  {"inf", JSON_NUMBER},
                 {"infinity", JSON_NUMBER}};
    size_t sign = *value->text == '-' || *value->text == '+';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (value->size - sign == strlen(words[i].word) &&
            strncasecmp(value->text + sign, words[i].word, value->size - sign) == 0) {
            value->type = (uint8_t)words[i].type;
            scan->repairs[JSON_NOT_A_NUMBER] += value->type == JSON_NUMBER;
            return true;
        }
    return value->size > sign && value->text[sign] == '.';
}

/* Gives the place after it, or NULL. */
static ALWAYS_INLINE const char *scan_word(struct json_scan *scan, const char *at,
                                           struct json_value *value)
{
    bool is_number = (unsigned char)(at[*at == '-'] - '0') < 10;
    while ((unsigned char)(*at - '0') < 10)
        at++;
    while (is_word_character(*at))
        at++;
    value->size = (uint32_t)(at - value->text);
    value->type = JSON_NUMBER;
    scan->at = at;
    if (at == scan->end && !scan->is_last)
        return NULL;
    return is_number || classify_word(scan, value) ? at : NULL;
}

static enum scan_result trouble_at(struct json_scan *scan, const char *at, enum json_flaw flaw)
{
    scan->at = at ? at : scan->end;
    note_flaw(scan, scan->at, flaw);
    return scan->at >= scan->end ? SCAN_NEEDS_MORE : SCAN_MALFORMED;
}

/* Takes a key and its colon. Gives the place of the value; or NULL, with `scan->at` at the trouble.
 */
static ALWAYS_INLINE const char *scan_key(struct json_scan *scan, const char *at,
                                          struct json_value *value)
{
    struct token key;
    scan->at = at;
    if (*at != '"')
        return NULL;
    if (!(at = scan_string(scan, at, &key))) {
        scan->at = scan->end;
        return NULL;
    }
    value->key = key.text;
    value->key_size = key.size;
    value->key_escapes = (uint8_t)key.escapes;
    at = json_skip_space(at);
    scan->at = at;
    if (*at == ':')
        return json_skip_space(at + 1);
    note_flaw(scan, at, FLAW_NO_COLON);
    return NULL;
}

struct nesting {
    size_t depth;
    uint32_t open[JSON_DEPTH_LIMIT]; /* indexes of values */
};

/* After a value or an opening bracket: closes what ends here, and takes the comma if one is due.
 * Gives the place of the next value; or NULL, with `scan->at` at the trouble or the very end. */
static ALWAYS_INLINE const char *scan_between(struct json_scan *scan, struct json_parser *parser,
                                              struct nesting *nesting, const char *at,
                                              bool just_opened)
{
    for (; nesting->depth; just_opened = false) {
        struct json_value *container = &parser->values.items[nesting->open[nesting->depth - 1]];
        char closer = container->type == JSON_OBJECT ? '}' : ']';
        at = json_skip_space(at);
        const char *comma = at;
        bool has_comma = *at == ',' && !just_opened;
        at = has_comma ? json_skip_space(at + 1) : at;
        if (*at != closer) {
            scan->at = at;
            return has_comma || just_opened ? at : NULL;
        }
        if (UNLIKELY(has_comma)) {
            scan->repairs[JSON_TRAILING_COMMA]++;
            note_flaw(scan, comma, FLAW_TRAILING_COMMA);
        }
        container->size = (uint32_t)(++at - container->text);
        container->extent = (uint32_t)(parser->values.count - nesting->open[--nesting->depth]);
    }
    scan->at = at;
    return NULL;
}

enum scan_result json_scan_value(struct json_scan *scan, struct json_parser *parser)
{
    struct nesting nesting;
    nesting.depth = parser->values.count = 0;
    for (const char *at = json_skip_space(scan->at); at;) {
        if (UNLIKELY(parser->values.count == JSON_VALUE_LIMIT))
            return SCAN_TOO_LARGE;
        struct json_value *value = vec_push(&parser->values);
        value->key = "";
        value->key_size = value->key_escapes = value->escapes = 0;
        value->extent = 1;
        if (nesting.depth &&
            parser->values.items[nesting.open[nesting.depth - 1]].type == JSON_OBJECT &&
            !(at = scan_key(scan, at, value)))
            return trouble_at(scan, scan->at, FLAW_NO_KEY);

        value->text = at;
        bool opens = *at == '{' || *at == '[';
        if (*at == '"') {
            struct token string;
            if (!(at = scan_string(scan, at, &string)))
                return trouble_at(scan, NULL, FLAW_IN_STRING);
            value->type = JSON_STRING;
            value->text = string.text;
            value->size = string.size;
            value->escapes = (uint8_t)string.escapes;
        } else if (opens) {
            if (nesting.depth == JSON_DEPTH_LIMIT)
                return SCAN_TOO_DEEP;
            value->type = *at++ == '{' ? JSON_OBJECT : JSON_ARRAY;
            nesting.open[nesting.depth++] = (uint32_t)parser->values.count - 1;
        } else if (!(at = scan_word(scan, at, value))) {
            note_flaw(scan, value->text, FLAW_NO_VALUE);
            return trouble_at(scan, scan->at, FLAW_NO_VALUE);
        }
        at = scan_between(scan, parser, &nesting, at, opens);
    }
    if (!nesting.depth)
        return SCAN_DONE;
    bool in_object = parser->values.items[nesting.open[nesting.depth - 1]].type == JSON_OBJECT;
    return trouble_at(scan, scan->at, in_object ? FLAW_AFTER_MEMBER : FLAW_AFTER_ELEMENT);
}
