/* Values are checked where they are used, and those messages name the option, the value or both. */
#include <ctype.h>
#include <inttypes.h>

#include "cli/project.h"

static bool is_in_word(char c)
{
    return isalnum((uint8_t)c) || c == '-' || c == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    return false;
}

static bool quotes_part_of(const char *message, const char *value)
{
    const char *start = strchrnul(message, '\'');
    start += *start != '\0';
    char *quoted = xformat("%.*s", (int)strcspn(start, "'"), start);
    bool is_part = has_word(value, quoted);
    free(quoted);
    return is_part;
}

/* Numbers and the like turn up by chance, and so does anything in the advice after a semicolon. */
static bool names_item_of(const char *message, const char *value)
{
    char *cause = xformat("%.*s", (int)strcspn(message, ";"), message);
    char *list = xstrdup(value), *rest = list;
    bool names = false;
    for (const char *item; !names && (item = list_next(&rest));)
        names = item[strspn(item, "0123456789")] &&
                has_word(cause, item + (strncmp(item, "./", 2) == 0 ? 2 : 0));
    free(list);
    free(cause);
    return names;
}

static int closeness(const char *message, const struct origin *origin)
{
    char *spelled = xformat("--%s", option_name(origin->id));
    bool names_option = has_word(message, spelled) ||
                        (origin->id == OPTION_OUTPUT && has_word(message, "output name"));
    free(spelled);
    if (!names_option && strncmp(message, "--", 2) == 0)
        return 0;
    return 4 * names_option + 2 * quotes_part_of(message, origin->value) +
           names_item_of(message, origin->value);
}

const struct error *project_locate(const struct arguments *arguments, struct error *error)
{
    const struct origin *closest = NULL;
    int best = 1;
    vec_each (origin, &arguments->origins) {
        int score = closeness(error->message, origin);
        closest = score >= best ? origin : closest;
        best = MAX(best, score);
    }
    struct error cause = *error;
    if (closest)
        error_set(error, "%s:%" PRIu64 ": %s", arguments->values[OPTION_PROJECT], closest->line,
                  cause.message);
    return error;
}
