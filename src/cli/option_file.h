/* What the JSON files that options name have in common. */
#pragma once

#include "import/json_file.h"

/* Finds the member for each of the keys, which end in a NULL, or gives NULL for it. It refuses
 * unknown and repeated keys. One that begins with an underscore is a comment. */
bool option_file_members(struct json_file *file, const struct json_value *object,
                         const char *const *keys, const struct json_value **members);
