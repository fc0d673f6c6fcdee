/* Which Python functions to trace. The rules lie in a file beside the session's socket, each as a
 * module and a function with their NULs; either is empty for all. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define WIRE_PYTHON_RULES_SUFFIX ".rules"

struct python_names {
    const char *module;
    const char *alias; /* of __main__, the name that it would be imported by; else empty */
    const char *function; /* qualified */
};

static inline bool python_module_matches(const char *wanted, const char *module)
{
    size_t size = strlen(wanted);
    return strncmp(module, wanted, size) == 0 && (!module[size] || module[size] == '.');
}

static inline bool python_rule_matches(const char *module, const char *function,
                                       const struct python_names *names)
{
    if (*function && strcmp(function, names->function) != 0)
        return false;
    return !*module || python_module_matches(module, names->module) ||
           python_module_matches(module, names->alias);
}
