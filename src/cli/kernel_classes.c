#include "cli/kernel_classes.h"

#include "analysis/path/traits.h"
#include "cli/option_file.h"

#define EXAMPLE "{\"communication\": [\"my_exchange\", \"^halo_\"]}"

static bool read_patterns(struct json_file *file, const struct json_value *list, enum trait class)
{
    struct buffer text = {0};
    struct error cause;
    bool ok = true;
    if (list->type != JSON_ARRAY)
        return json_file_refuse(file, json_value_place(list),
                                "a class takes a list, as in " EXAMPLE);
    json_each(pattern, list)
    {
        if (ok && (pattern->type != JSON_STRING || !pattern->size))
            ok = json_file_refuse(file, json_value_place(pattern),
                                  "a pattern is a text, as in " EXAMPLE);
        if (ok && !traits_add_kernel_class(json_text(pattern, &text), class, &cause))
            ok = json_file_refuse(file, json_value_place(pattern), "%s", cause.message);
    }
    vec_free(&text);
    return ok;
}

bool kernel_classes_read(const struct arguments *arguments, struct error *error)
{
    static const char *const keys[] = {"communication", "copy", "compute", NULL};
    static const enum trait classes[] = {IS_COMMUNICATION, IS_COPY, IS_COMPUTE};
    const char *path = arguments->values[OPTION_KERNEL_CLASSES];
    const struct json_value *lists[COUNT_OF(keys)];
    struct json_file file = {0};
    if (!path && !((path = getenv("TUTTI_KERNEL_CLASSES")) && *path))
        return true;
    bool ok = json_file_open(&file, path, error) &&
              (file.root->type == JSON_OBJECT ||
               json_file_refuse(&file, json_value_place(file.root),
                                "expected an object such as " EXAMPLE)) &&
              option_file_members(&file, file.root, keys, lists);
    for (size_t i = 0; ok && i < COUNT_OF(classes); i++)
        ok = !lists[i] || read_patterns(&file, lists[i], classes[i]);
    json_file_close(&file);
    return ok;
}
