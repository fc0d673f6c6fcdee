/* A streaming JSON parser that forgives what real traces hold, and counts each repair.
 *
 * Step through large arrays and objects with json_enter and json_next; take anything small as a
 * whole with json_read. Values point into the input, and last until the parser is next used. */
#pragma once

#include "import/importer.h"

#define JSON_DEPTH_LIMIT 256
#define JSON_VALUE_LIMIT 4000000 /* in what is read at once */

enum json_type {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER, /* NaN and the infinities too */
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

enum json_escapes { ESCAPES_NONE, ESCAPES_VALID, ESCAPES_LITERAL };

/* Values lie in one array, each followed by all that it contains. */
struct json_value {
    const char *key, *text; /* as written, without quotes; `text` of a container is all of it */
    uint32_t key_size, size;
    uint32_t extent; /* how many values it takes, with itself */
    uint8_t type, escapes, key_escapes;
};

struct json_parser {
    struct importer *importer;
    VEC(struct json_value) values;
    VEC(char) open; /* the brackets that were entered */
    bool after_value, is_in_damage, told_of_cut;
    struct buffer key; /* of the member that json_next has reached */
    bool failed; /* with importer->error */
    bool ended; /* the input did, perhaps early */
};

void json_init(struct json_parser *parser, struct importer *importer);
void json_free(struct json_parser *parser);

/* The first character of the next value; 0 at the end of the input. */
char json_peek(struct json_parser *parser);
/* Enters the next value if it opens with that bracket. */
bool json_enter(struct json_parser *parser, char bracket);
/* Goes to the next element or member of what was last entered, which must then be read, skipped or
 * entered. At the end, leaves the container and gives false. */
bool json_next(struct json_parser *parser);
/* NULL if the value is malformed or cut short, which is counted; it has been passed over. */
const struct json_value *json_read(struct json_parser *parser);
/* In bounded memory, whatever the value's size. */
void json_skip(struct json_parser *parser);

static inline bool json_at_key(struct json_parser *parser, const char *key)
{
    return strcmp(buffer_text(&parser->key), key) == 0;
}

/* All that follow take NULL for a value that is absent. */

#define json_each(item, container) \
    for (const struct json_value *item##_parent = (container), \
                                 *item = item##_parent ? item##_parent + 1 : NULL; \
         item && item < item##_parent + item##_parent->extent; item += item->extent)

static inline bool json_has_key(const struct json_value *member, const char *key)
{
    return member->key_size == strlen(key) && memcmp(member->key, key, strlen(key)) == 0;
}

static inline bool json_equals(const struct json_value *value, const char *text)
{
    return value && value->size == strlen(text) && memcmp(value->text, text, strlen(text)) == 0;
}

const struct json_value *json_member(const struct json_value *object, const char *key);

/* Replace the contents of `out`, and give them. A string is unescaped; other values are as written.
 * An absent or null value gives "". */
const char *json_text(const struct json_value *value, struct buffer *out);
const char *json_key_text(const struct json_value *member, struct buffer *out);

/* As number_scaled. A string that holds a number, decimal or 0x, counts as one. */
bool json_scaled(const struct json_value *value, int shift, int64_t *number);
int64_t json_integer(const struct json_value *value, int64_t otherwise);
bool json_real(const struct json_value *value, double *number);
