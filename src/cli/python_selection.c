#include "cli/python_selection.h"

#include <limits.h>
#include <sys/stat.h>

#include "cli/options.h"
#include "cli/python_rule_file.h"

#define OPTION "--python-functions-trace"

/* Not a folder, since a package beside the script has its module's name. */
static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t size = strlen(text); size && text[size - 1] == ' ';)
        text[--size] = '\0';
    return text;
}

/* As list_next, but the name of a file keeps its commas and spaces. */
static char *next_item(char **list)
{
    char *start = *list;
    for (size_t size = start ? strnlen(start, PATH_MAX) : 0; size; size--) {
        char after = start[size];
        if (after && after != ',')
            continue;
        start[size] = '\0';
        if (is_file(start)) {
            *list = after ? start + size + 1 : NULL;
            return start;
        }
        start[size] = after;
    }
    char *item = list_next(list);
    return item ? trimmed(item) : NULL;
}

static bool add_module(const char *name, struct python_rules *rules, struct error *error)
{
    if (!python_is_dotted_name(name))
        return fail(error, OPTION " takes a name after module:, such as torch.nn, not '%s'", name);
    *vec_push(rules) = (struct python_rule){.module = xstrdup(name)};
    return true;
}

static bool add_file(const char *path, struct python_rules *rules, struct error *error)
{
    if (is_file(path) || strchr(path, '/') || strcasestr(path, ".json"))
        return python_rule_file_read(path, rules, error);
    if (python_is_dotted_name(path))
        return fail(error, OPTION ": there is no file '%s'; did you mean module:%s?", path, path);
    return fail(error, OPTION " takes module:NAME, all or a JSON file, not '%s'", path);
}

bool python_selection_read(char *list, struct python_rules *rules, struct error *error)
{
    static const char prefix[] = "module:";
    if (list && !list[strspn(list, ", ")])
        return fail(error, OPTION " takes module:NAME, all or a JSON file");
    bool ok = true, after_module = false;
    for (char *item; ok && (item = next_item(&list));) {
        if (strcmp(item, "all") == 0) {
            *vec_push(rules) = (struct python_rule){0};
            after_module = false;
            continue;
        }
        bool has_prefix = strncmp(item, prefix, strlen(prefix)) == 0;
        after_module =
            !is_file(item) && (has_prefix || (after_module && python_is_dotted_name(item)));
        ok = after_module
                 ? add_module(has_prefix ? trimmed(item + strlen(prefix)) : item, rules, error)
                 : add_file(item, rules, error);
    }
    return ok;
}

void python_rules_free(struct python_rules *rules)
{
    vec_each (rule, rules) {
        free(rule->module);
        free(rule->function);
        free(rule->domain);
    }
    vec_free(rules);
}
