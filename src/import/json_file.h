/* A small JSON file that a person wrote. Nothing is repaired, and errors have line and column. */
#pragma once

#include "import/json.h"
#include "import/reader.h"

struct json_file {
    const char *path;
    const struct json_value *root;
    struct error *error;
    struct reader reader;
    struct json_parser parser;
};

/* The file may be a pipe. Close it after a failure too. */
bool json_file_open(struct json_file *file, const char *path, struct error *error);
/* The same for a file in another syntax, which is then read from `reader`. */
bool json_file_open_text(struct json_file *file, const char *path, struct error *error);
void json_file_close(struct json_file *file);

/* Sets the error to "PATH:LINE:COLUMN: cause", for a place in its text. Gives false. */
bool json_file_refuse(struct json_file *file, const char *at, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline const char *json_value_place(const struct json_value *value)
{
    return value->text - (value->type == JSON_STRING);
}

static inline const char *json_key_place(const struct json_value *member)
{
    return member->key - 1;
}
