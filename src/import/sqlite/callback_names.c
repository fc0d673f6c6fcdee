#include "import/sqlite/callback_names.h"

#include "base/memory.h"

char *callback_name(const struct callback_names *api, size_t id)
{
    const char *name = api->names;
    for (size_t i = 1; i < id && *name; i++)
        name = strchr(name, ' ') + 1;
    int size = (int)strcspn(name, " ");
    return id && size ? xformat("%s%.*s", api->prefix, size, name)
                      : xformat("%s function %zu", api->prefix, id);
}
