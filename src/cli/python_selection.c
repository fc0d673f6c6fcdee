#include "cli/python_selection.h"

#include "cli/options.h"

bool python_selection_read(char *list, struct python_rules *rules, struct error *error)
{
    static const char prefix[] = "module:";
    for (const char *item; (item = list_next(&list));) {
        if (strcmp(item, "all") == 0)
            *vec_push(rules) = (struct python_rule){0};
        else if (strncmp(item, prefix, strlen(prefix)) == 0)
            *vec_push(rules) = (struct python_rule){xstrdup(item + strlen(prefix))};
        else
            return fail(error, "--python-functions-trace takes module:NAME or all, not '%s'", item);
    }
    return true;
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
