#include "cli/program_options.h"

#include <errno.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/executable.h"
#include "cli/console.h"

/* Gives what follows the word, or NULL if a quote is left open. */
static const char *take_word(const char *text, struct buffer *word)
{
    char quote = 0;
    for (; *text && (quote || !strchr(" \t\n", *text)); text++) {
        if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
            buffer_add_char(word, *++text);
        else if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            buffer_add_char(word, *text);
    }
    return quote ? NULL : text;
}

bool program_add_words(struct arguments *arguments, const char *text, struct error *error)
{
    struct buffer word = {0};
    while (text && *(text += strspn(text, " \t\n"))) {
        word.count = 0;
        text = take_word(text, &word);
        *vec_push(&arguments->operands) = arena_strdup(&arguments->texts, buffer_text(&word));
    }
    vec_free(&word);
    *vec_push(&arguments->operands) = NULL;
    arguments->operands.count--;
    return text || fail(error, "--args has a quote that is not closed");
}

static bool check_folder(const char *folder, struct error *error)
{
    struct stat status;
    bool exists = stat(folder, &status) == 0;
    if (exists && !S_ISDIR(status.st_mode))
        return fail(error, "--dir takes a folder, and '%s' is none", folder);
    return (exists && access(folder, X_OK) == 0) ||
           fail(error, "--dir cannot be '%s': %s", folder, strerror(errno));
}

/* The program is found from here, and must still find itself from its own folder. */
static void anchor_program(struct arguments *arguments)
{
    char path[PATH_MAX], here[PATH_MAX], **program = arguments->operands.items;
    if (!executable_find(*program, getenv("PATH"), path) || *path == '/' ||
        !getcwd(here, sizeof here))
        return;
    char *whole = xformat("%s/%s", here, path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
    *program = arena_strdup(&arguments->texts, whole);
    free(whole);
}

static bool check_activity(char *const *values, struct error *error)
{
    const char *activity = values[OPTION_ACTIVITY], *platform = values[OPTION_PLATFORM];
    if (activity && strcasecmp(activity, "GPU Trace Profiler") != 0 &&
        strcasecmp(activity, "GPU Trace") != 0)
        return fail(error, "--activity can only be 'GPU Trace Profiler', not '%s'", activity);
    if (platform && strncasecmp(platform, "Linux", strlen("Linux")) != 0)
        say("note: --platform has no effect; the program runs on this Linux machine");
    return true;
}

bool program_options_read(struct arguments *arguments, struct error *error)
{
    char *const *values = arguments->values;
    if (values[OPTION_EXE] && arguments->operands.count)
        return fail(error, "give --exe or a program, not both");
    if (values[OPTION_EXE])
        *vec_push(&arguments->operands) = values[OPTION_EXE];
    if (!arguments->operands.count && (values[OPTION_ARGS] || values[OPTION_DIR]))
        return fail(error, "--%s needs a program to run", values[OPTION_ARGS] ? "args" : "dir");
    if (!check_activity(values, error) ||
        !program_add_words(arguments, values[OPTION_ARGS] ? values[OPTION_ARGS] : "", error) ||
        (values[OPTION_DIR] && !check_folder(values[OPTION_DIR], error)))
        return false;
    if (values[OPTION_DIR])
        anchor_program(arguments);
    return true;
}
