#include <ctype.h>

#include "analysis/answer/what_if.h"

#define LARGEST_FACTOR 1000

/* The end of the factor after an equals sign, if that ends a change; else NULL. */
static const char *read_factor(const char *text, double *factor)
{
    char *end;
    *factor = strtod(text, &end);
    if (end == text)
        return NULL;
    if (*end == '%')
        *factor /= 100;
    end += *end == '%' || *end == 'x';
    end += strspn(end, " \t\r");
    return strchr(",\n", *end) ? end : NULL;
}

/* Names may hold commas and equals signs themselves. */
static bool parse_one(struct changes *changes, const char **text, struct error *error)
{
    const char *name = *text, *line_end = strchrnul(name, '\n'), *end = NULL, *equals = name;
    double factor = 0;
    while (!end && (equals = strchr(equals + 1, '=')) && equals < line_end)
        end = read_factor(equals + 1, &factor);
    if (!end || *name == '=')
        return fail(error,
                    "'%.*s' is no change; write NAME=FACTOR, as in 'sgemm=0.5' for half its time",
                    (int)(line_end - name), name);
    if (!(factor >= 0 && factor <= LARGEST_FACTOR))
        return fail(error, "the factor in '%.*s' must be from 0 to %d", (int)(end - name), name,
                    LARGEST_FACTOR);
    if (changes->count == MOST_CHANGES)
        return fail(error, "a what-if takes at most %d changes", MOST_CHANGES);
    while (isspace((unsigned char)equals[-1]))
        equals--;
    *vec_push(changes) = (struct change){xformat("%.*s", (int)(equals - name), name), factor};
    *text = end;
    return true;
}

bool changes_parse(struct changes *changes, const char *text, struct error *error)
{
    while (*(text += strspn(text, ", \t\r\n")))
        if (!parse_one(changes, &text, error))
            return false;
    return true;
}

void changes_free(struct changes *changes)
{
    vec_each (change, changes)
        free(change->name);
    vec_free(changes);
}
