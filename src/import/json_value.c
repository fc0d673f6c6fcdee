#include "base/utf8.h"
#include "import/json.h"
#include "import/number.h"

const struct json_value *json_member(const struct json_value *object, const char *key)
{
    size_t size = strlen(key);
    json_each(member, object) if (member->key_size == size &&
                                  memcmp(member->key, key, size) == 0) return member;
    return NULL;
}

/* The scanner has checked that four hexadecimal digits follow. */
static uint32_t escaped_unit(const char *backslash)
{
    char digits[5] = {0};
    return (uint32_t)strtoul(memcpy(digits, backslash + 2, 4), NULL, 16);
}

/* Gives the place after the escape. */
static const char *add_escaped(struct buffer *out, const char *at, const char *end)
{
    if (at[1] != 'u') {
        static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
        const char *letter = strchr(letters, at[1]);
        buffer_add_char(out, *(letter ? &meanings[letter - letters] : &at[1]));
        return at + 2;
    }
    uint32_t character = escaped_unit(at);
    at += 6;
    if (utf16_is_lead(character) && end - at >= 6 && at[0] == '\\' && at[1] == 'u' &&
        utf16_is_trail(escaped_unit(at))) {
        character = utf16_join(character, escaped_unit(at));
        at += 6;
    }
    char bytes[UTF8_LONGEST];
    buffer_add(out, bytes, utf8_encode(bytes, character));
    return at;
}

/* A NUL would end the text. */
static NOINLINE void spell_out_zeros(struct buffer *out)
{
    struct buffer spelled = {0};
    vec_each (c, out)
        buffer_add(&spelled, *c ? c : "\\x00", *c ? 1 : 4);
    vec_free(out);
    *out = spelled;
}

static const char *unescape(const char *at, size_t size, enum json_escapes escapes,
                            struct buffer *out)
{
    const char *end = at + size;
    out->count = 0;
    for (const char *backslash;
         escapes == ESCAPES_VALID && (backslash = memchr(at, '\\', (size_t)(end - at)));) {
        buffer_add(out, at, (size_t)(backslash - at));
        at = add_escaped(out, backslash, end);
    }
    buffer_add(out, at, (size_t)(end - at));
    if (UNLIKELY(strlen(buffer_text(out)) != out->count))
        spell_out_zeros(out);
    return buffer_text(out);
}

const char *json_text(const struct json_value *value, struct buffer *out)
{
    return value && value->type != JSON_NULL
               ? unescape(value->text, value->size, value->escapes, out)
               : unescape("", 0, ESCAPES_NONE, out);
}

const char *json_key_text(const struct json_value *member, struct buffer *out)
{
    return unescape(member->key, member->key_size, member->key_escapes, out);
}

static bool holds_number(const struct json_value *value)
{
    return value && (value->type == JSON_NUMBER || value->type == JSON_STRING) && value->size;
}

static bool read_hexadecimal(const struct json_value *value, int64_t *number)
{
    if (value->size < 3 || value->size > 18 || value->text[0] != '0' ||
        (value->text[1] | 0x20) != 'x')
        return false;
    char *end;
    *number = (int64_t)strtoull(value->text, &end, 16);
    return end == value->text + value->size;
}

bool json_scaled(const struct json_value *value, int shift, int64_t *number)
{
    return holds_number(value) &&
           (number_scaled(view_of(value->text, value->size), shift, number) ||
            (!shift && read_hexadecimal(value, number)));
}

int64_t json_integer(const struct json_value *value, int64_t otherwise)
{
    int64_t number;
    return json_scaled(value, 0, &number) ? number : otherwise;
}

/* Few digits over a small power of ten are exact in doubles, so one division rounds correctly. */
static bool read_short_decimal(const struct json_value *value, double *number)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *point =
        value->size < COUNT_OF(powers) ? memchr(value->text, '.', value->size) : NULL;
    int64_t digits = 0;
    if (!point || value->size < 2)
        return false;
    for (const char *at = value->text; at < value->text + value->size; at++)
        if ((unsigned char)(*at - '0') < 10)
            digits = digits * 10 + (*at - '0');
        else if (at != point)
            return false;
    *number = (double)digits / powers[value->text + value->size - point - 1];
    return true;
}

bool json_real(const struct json_value *value, double *number)
{
    if (!holds_number(value))
        return false;
    if (read_short_decimal(value, number))
        return true;
    char *end; /* a quote, a comma or the padding stops it */
    *number = strtod(value->text, &end);
    return end == value->text + value->size;
}
