/* Parses one JSON value that lies in memory. For the json*.c beside it. */
#pragma once

#include "import/json.h"

enum json_repair {
    JSON_TRAILING_COMMA,
    JSON_BAD_ESCAPE,
    JSON_CONTROL_CHARACTER,
    JSON_NOT_A_NUMBER,
    JSON_UNESCAPED_QUOTE,
    JSON_REPAIR_COUNT,
};

enum json_flaw {
    FLAW_NO_VALUE,
    FLAW_NO_KEY,
    FLAW_NO_COLON,
    FLAW_AFTER_MEMBER,
    FLAW_AFTER_ELEMENT,
    FLAW_TRAILING_COMMA,
    FLAW_ESCAPE,
    FLAW_IN_STRING,
};

enum scan_result { SCAN_DONE, SCAN_NEEDS_MORE, SCAN_MALFORMED, SCAN_TOO_DEEP, SCAN_TOO_LARGE };

struct json_scan {
    const char *at, *end; /* zero bytes follow `end` */
    bool is_last; /* nothing will follow `end` */
    /* Takes a quote for a string's end only where what follows fits, and no backslash for an
     * escape. */
    bool guesses_quotes;
    uint32_t repairs[JSON_REPAIR_COUNT];
    /* The first departure from JSON, repaired or not. Words such as NaN and None are not noted. */
    const char *flaw_at;
    enum json_flaw flaw;
};

/* Replaces the parser's values. `scan->at` ends after the value, or where the trouble is. */
enum scan_result json_scan_value(struct json_scan *scan, struct json_parser *parser);

static inline const char *json_skip_space(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}
