#include "cli/option_file.h"

#include "cli/options.h"

static bool place_member(struct json_file *file, const struct json_value *member, const char *key,
                         const char *const *keys, const struct json_value **members)
{
    size_t i = 0;
    while (keys[i] && strcmp(keys[i], key) != 0)
        i++;
    if (!keys[i]) {
        struct error unknown;
        error_unknown(&unknown, "key", key, keys);
        return json_file_refuse(file, json_key_place(member), "%s", unknown.message);
    }
    if (members[i])
        return json_file_refuse(file, json_key_place(member), "\"%s\" is given twice", key);
    members[i] = member;
    return true;
}

bool option_file_members(struct json_file *file, const struct json_value *object,
                         const char *const *keys, const struct json_value **members)
{
    struct buffer text = {0};
    bool ok = true;
    for (size_t i = 0; keys[i]; i++)
        members[i] = NULL;
    json_each(member, object)
    {
        const char *key = json_key_text(member, &text);
        ok = ok && (*key == '_' || place_member(file, member, key, keys, members));
    }
    vec_free(&text);
    return ok;
}
