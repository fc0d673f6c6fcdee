#include "import/number.h"

static bool is_digit(const char *at, const char *end)
{
    return at < end && (unsigned char)(*at - '0') < 10;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (is_digit(at, end))
        at++;
    return at;
}

static const char *take_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    return at + (at < end && (*at == '-' || *at == '+'));
}

/* NULL if the exponent is malformed. */
static const char *take_exponent(const char *at, const char *end, int64_t *shift)
{
    if (at == end || (*at != 'e' && *at != 'E'))
        return at;
    bool negative;
    int64_t exponent = 0;
    at = take_sign(at + 1, end, &negative);
    if (!is_digit(at, end))
        return NULL;
    for (; is_digit(at, end); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), 10000);
    *shift += negative ? -exponent : exponent;
    return at;
}

/* `digits` may hold a point. The first `kept` of them are the integer, which may need zeros. */
static bool round_digits(const char *digits, const char *end, int64_t kept, uint64_t *magnitude)
{
    uint64_t value = 0;
    for (; kept > 0 && (digits < end || value); kept--) {
        digits += digits < end && *digits == '.';
        if (value > INT64_MAX / 10)
            return false;
        value = value * 10 + (digits < end ? (uint64_t)(*digits++ - '0') : 0);
    }
    digits += digits < end && *digits == '.';
    if (kept == 0 && digits < end && *digits >= '5') {
        bool above_half = *digits > '5';
        while (++digits < end)
            above_half |= *digits > '0';
        value += above_half || value % 2;
    }
    *magnitude = value;
    return value <= INT64_MAX;
}

/* The usual case, in one pass: digits, with no more decimals than the shift takes up. */
static bool read_plain(struct view text, int shift, int64_t *value)
{
    const char *at = text.at, *end = at + text.size;
    uint64_t sum = 0;
    for (; is_digit(at, end); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    if (at == text.at || shift < 0 || at - text.at + shift > 19)
        return false;
    at += at < end && *at == '.';
    for (; shift; shift--)
        sum = sum * 10 + (is_digit(at, end) ? (uint64_t)(*at++ - '0') : 0);
    *value = (int64_t)sum;
    return at == end && sum <= INT64_MAX;
}

bool number_scaled(struct view text, int shift, int64_t *value)
{
    int64_t plain;
    if (!text.size)
        return false;
    if (LIKELY(read_plain(text, shift, &plain))) {
        *value = plain;
        return true;
    }
    const char *at = text.at, *end = at + text.size;
    while (at < end && *at == ' ')
        at++;
    while (at < end && end[-1] == ' ')
        end--;
    bool negative;
    const char *digits = take_sign(at, end, &negative);
    const char *point = skip_digits(digits, end);
    const char *digits_end = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t kept = point - digits + shift;
    uint64_t magnitude;
    if ((point == digits && digits_end <= point + 1) ||
        take_exponent(digits_end, end, &kept) != end ||
        !round_digits(digits, digits_end, kept, &magnitude))
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}
