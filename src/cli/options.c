#include "cli/options.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"

const struct option *option_find(enum command_id command, const char *name, char letter)
{
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if ((option->commands & 1U << command) &&
            (name ? strcmp(option->name, name) == 0 : option->letter == letter))
            return option;
    return NULL;
}

const struct option *option_of(enum command_id command, enum option_id id)
{
    const struct option *option = option_table;
    while (option->id != id || !(option->commands & 1U << command))
        option++;
    return option;
}

const char *option_nearest(enum command_id command, const char *typed)
{
    struct suggestion nearest = {.typed = typed};
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if ((option->commands & 1U << command) && option->help)
            suggestion_consider(&nearest, option->name);
    return nearest.best;
}

static bool refuse_option(enum command_id command, const char *word, struct error *error)
{
    char *name = xformat("%.*s", (int)strcspn(word, "="), word);
    const char *nearest = option_nearest(command, name + strspn(name, "-"));
    if (nearest)
        error_set(error, "unknown option '%s'; did you mean '--%s'?", name, nearest);
    else
        error_set(error, "unknown option '%s'; --help lists them", name);
    free(name);
    return false;
}

/* Sets `*attached` to a value that is part of the word, or NULL. */
static const struct option *option_in(enum command_id command, const char *word,
                                      const char **attached)
{
    size_t dashes = word[1] == '-' ? 2 : 1, size = strcspn(word + dashes, "=");
    char *name = xformat("%.*s", (int)size, word + dashes);
    const struct option *option = option_find(command, name, 0);
    free(name);
    *attached = word[dashes + size] ? word + dashes + size + 1 : NULL;
    if (dashes == 2)
        return option;
    /* "-output" is a slip for "--output", not -o with "utput". */
    option = option ? NULL : option_find(command, NULL, word[1]);
    *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
    return option;
}

static bool is_boolean_word(const char *word)
{
    return word && (strcmp(word, "true") == 0 || strcmp(word, "false") == 0);
}

static bool has_only_words_of(const struct option *option, const char *list)
{
    char *known = xformat("|%s|", option->value_name), *copy = xstrdup(list), *rest = copy;
    bool has_only = *list;
    for (const char *word; has_only && (word = list_next(&rest));) {
        char *barred = xformat("|%s|", word);
        has_only = strstr(known, barred);
        free(barred);
    }
    free(copy);
    free(known);
    return has_only;
}

static bool suits_boolean(const struct option *option, const char *word)
{
    return is_boolean_word(word) ||
           (word && option->form == FORM_WITH_WORDS && has_only_words_of(option, word));
}

static void store_value(struct arguments *arguments, const struct option *option, const char *value)
{
    if (option->id == OPTION_IGNORED) {
        *vec_push(&arguments->ignored) = option->name;
        return;
    }
    char **stored = &arguments->values[option->id];
    char *joined = option->form == FORM_LIST && *stored ? xformat("%s,%s", *stored, value) : NULL;
    replace_string(stored, joined ? joined : value);
    free(joined);
}

bool arguments_store(struct arguments *arguments, const struct option *option, const char *value,
                     struct error *error)
{
    bool is_boolean = option->form < FORM_VALUE;
    if (is_boolean && value && !suits_boolean(option, value))
        return option->form == FORM_WITH_WORDS
                   ? fail(error, "--%s takes true, false or %s, not '%s'", option->name,
                          option->value_name, value)
                   : fail(error, "--%s takes true or false, not '%s'", option->name, value);
    if (!is_boolean && (!value || (!*value && option->id != OPTION_ARGS)))
        return fail(error, "--%s needs a value", option->name);
    store_value(arguments, option, value ? value : "true");
    return true;
}

/* Moves `*words` past a value that stands in a word of its own. */
static bool take_option(struct arguments *arguments, enum command_id command, char ***words,
                        struct error *error)
{
    const char *value, *next = (*words)[1];
    const struct option *option = option_in(command, **words, &value);
    if (!option)
        return refuse_option(command, **words, error);
    if (option->form == FORM_WITH_OPERAND && value) {
        *vec_push(&arguments->operands) = (char *)value;
        value = "true";
    }
    bool is_boolean = option->form < FORM_VALUE;
    bool is_value = next && (strncmp(next, "--", 2) != 0 || option->id == OPTION_ARGS);
    if (!value && (is_boolean ? suits_boolean(option, next) : is_value))
        value = *++*words;
    return arguments_store(arguments, option, value, error);
}

/* SQL may begin with a comment, which no option looks like. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && strcspn(word, " \n") >= strcspn(word, "=");
}

bool arguments_parse(struct arguments *arguments, enum command_id command, bool stops_at_operand,
                     char **words, struct error *error)
{
    *arguments = (struct arguments){0};
    for (bool takes_options = true; *words; words++) {
        if (takes_options && strcmp(*words, "--") == 0) {
            takes_options = false;
        } else if (takes_options && looks_like_option(*words)) {
            if (!take_option(arguments, command, &words, error))
                return false;
        } else {
            *vec_push(&arguments->operands) = *words;
            takes_options &= !stops_at_operand;
        }
    }
    *vec_push(&arguments->operands) = NULL;
    arguments->operands.count--;
    return true;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t id = 0; id < OPTION_COUNT; id++)
        free(arguments->values[id]);
    vec_free(&arguments->operands);
    vec_free(&arguments->ignored);
    vec_free(&arguments->origins);
    arena_free(&arguments->texts);
}

bool arguments_flag(const struct arguments *arguments, enum option_id id)
{
    return arguments->values[id] && strcmp(arguments->values[id], "true") == 0;
}

void error_unknown(struct error *error, const char *what, const char *typed,
                   const char *const *names)
{
    struct suggestion nearest = {.typed = typed};
    struct buffer all = {0};
    for (; *names; names++) {
        suggestion_consider(&nearest, *names);
        buffer_format(&all, "%s%s", !all.count ? "" : names[1] ? ", " : " or ", *names);
    }
    if (nearest.best)
        error_set(error, "unknown %s '%s'; did you mean '%s'?", what, typed, nearest.best);
    else
        error_set(error, "unknown %s '%s'; choose %s", what, typed, buffer_text(&all));
    vec_free(&all);
}

bool arguments_choice(const struct arguments *arguments, enum option_id id,
                      const char *const *choices, int *choice, struct error *error)
{
    const char *value = arguments->values[id];
    for (*choice = 0; choices[*choice]; ++*choice)
        if (!value || strcmp(value, choices[*choice]) == 0)
            return true;
    char *what = xformat("--%s", option_name(id));
    error_unknown(error, what, value, choices);
    free(what);
    return false;
}

bool arguments_number(const struct arguments *arguments, enum option_id id, int64_t least,
                      int64_t most, int64_t *value, struct error *error)
{
    const char *text = arguments->values[id];
    char *end;
    if (!text)
        return true;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && *value >= least && *value <= most) ||
           fail(error, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                option_name(id), least, most, text);
}

const char *option_name(enum option_id id)
{
    const struct option *option = option_table;
    while (option->id != id)
        option++;
    return option->name;
}

bool arguments_folders(struct arguments *arguments, enum option_id id, char ***folders,
                       struct error *error)
{
    VEC(char *) found = {0};
    struct stat status;
    bool exist = true;
    for (char *list = arguments->values[id], *folder; exist && (folder = strsep(&list, ",:"));) {
        if (*folder && (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode)))
            exist = fail(error, "--%s takes folders, and '%s' is none", option_name(id), folder);
        else if (*folder)
            *vec_push(&found) = folder;
    }
    *vec_push(&found) = NULL;
    *folders = found.items;
    return exist;
}

char *list_next(char **list)
{
    if (!*list)
        return NULL;
    *list += strspn(*list, ", ");
    return **list ? strsep(list, ",") : NULL;
}
