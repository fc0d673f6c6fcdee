#include "cli/network_options.h"

enum { USUAL_FREQUENCY = 1000, HIGHEST_FREQUENCY = 100000 };

/* A comma within braces or brackets, as in eth[0-9]{1,2}, is the expression's own. */
static char *next_pattern(char **list)
{
    char *pattern = *list, *at = pattern;
    for (int depth = 0; at && *at && (depth || *at != ','); at++)
        depth += strchr("{[", *at) ? 1 : depth && strchr("}]", *at) ? -1 : 0;
    *list = at && *at ? at + 1 : NULL;
    if (at)
        *at = '\0';
    return pattern;
}

bool network_options_read(struct arguments *arguments, struct network_request *request,
                          struct error *error)
{
    char **values = arguments->values, *list = values[OPTION_NIC_DEVICES];
    bool is_wanted = values[OPTION_NIC_METRICS] ? arguments_flag(arguments, OPTION_NIC_METRICS)
                                                : list || values[OPTION_NIC_FREQUENCY];
    int64_t frequency = USUAL_FREQUENCY;
    if (!arguments_number(arguments, OPTION_NIC_FREQUENCY, 1, HIGHEST_FREQUENCY, &frequency, error))
        return false;
    request->frequency = is_wanted ? frequency : 0;
    for (const char *pattern; (pattern = next_pattern(&list));) {
        regex_t compiled;
        char cause[160] = "it is empty";
        int failure = *pattern ? regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) : 0;
        if (failure)
            regerror(failure, &compiled, cause, sizeof cause);
        if (failure || !*pattern)
            return fail(error, "--nic-device-include: '%s' is not a regular expression: %s",
                        pattern, cause);
        *vec_push(&request->devices) = compiled;
    }
    return true;
}

void network_options_free(struct network_request *request)
{
    vec_each (pattern, &request->devices)
        regfree(pattern);
    vec_free(&request->devices);
}
