#include "cli/project.h"

#include <ctype.h>
#include <inttypes.h>

#include "cli/program_options.h"
#include "cli/project_line.h"
#include "cli/project_paths.h"
#include "import/json_file.h"

#define STARTS \
    " start-after-frames start-after-submits start-after-ms delay start-after-hotkey start-later " \
    "capture-range keep-last "

/* Ways to say one thing: any of them on the command line replaces all of them in the file. */
static const char *const alternatives[] = {
    STARTS,
    " limit-to-frames limit-to-submits ",
    " max-duration-ms duration ",
    " sample-frequency sample-period ",
};

/* Options that go when the start condition that they refine is replaced. */
static const struct refinement {
    const char *start, *options;
} refinements[] = {
    {" capture-range ", " capture-range-end nvtx-capture "},
    {" keep-last ", " trigger keep-after "},
};

struct project {
    enum command_id command;
    const char *folder;
    struct arguments *given; /* on the command line */
    struct arguments own;
};

static const struct option *find_named(const struct project *project, const char *name,
                                       struct error *error)
{
    const struct option *option = option_find(project->command, name, 0);
    if (!option && !name[1])
        option = option_find(project->command, NULL, name[0]);
    if (option && (option->id == OPTION_PROJECT || option->id == OPTION_HELP)) {
        error_set(error, "'%s' belongs on the command line, not in a project", name);
        return NULL;
    }
    if (option)
        return option;
    char *small = xstrdup(name);
    for (char *c = small; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower(*c));
    const char *nearest = option_nearest(project->command, small);
    if (strcmp(small, "program") == 0 || strcmp(small, "command") == 0)
        nearest = "exe";
    if (nearest)
        error_set(error, "unknown option '%s'; did you mean '%s'?", name, nearest);
    else
        error_set(error, "unknown option '%s'; --help lists them", name);
    free(small);
    return NULL;
}

static bool check_is_new(const struct project *project, const struct option *option,
                         struct error *error)
{
    if (option->form == FORM_LIST || option->id == OPTION_IGNORED)
        return true;
    vec_each (origin, &project->own.origins)
        if (origin->id == option->id)
            return fail(error, "'%s' was already given on line %" PRIu64, option->name,
                        origin->line);
    return true;
}

/* Further lines of arguments add to the first. */
static bool add_args(struct project *project, const char *text, uint64_t line, struct error *error)
{
    char **args = &project->own.values[OPTION_ARGS];
    char *joined = xformat("%s %s", *args ? *args : "", text);
    free(*args);
    *args = joined;
    *vec_push(&project->own.origins) = (struct origin){OPTION_ARGS, line, ""};
    return program_add_words(&project->own, text, error);
}

static bool read_line(struct project *project, char *text, uint64_t number, struct error *error)
{
    struct project_line line;
    if (!project_line_split(text, &line, error))
        return false;
    if (!line.name)
        return true;
    const struct option *option = find_named(project, line.name, error);
    if (option && option->id == OPTION_ARGS)
        return add_args(project, line.value ? line.value : "", number, error);
    const char *value = NULL;
    if (!option || !check_is_new(project, option, error) ||
        (line.value && !(value = project_line_unquote(line.value, &project->own.texts, error))))
        return false;
    if (value && *value && option->id != OPTION_IGNORED) {
        char *rebased =
            project_rebase(option_of(project->command, option->id), value, project->folder);
        value = arena_strdup(&project->given->texts, rebased);
        free(rebased);
    }
    if (!arguments_store(&project->own, option, value, error))
        return false;
    if (option->id != OPTION_IGNORED)
        *vec_push(&project->own.origins) = (struct origin){option->id, number, value ? value : ""};
    return true;
}

static bool read_lines(struct project *project, const char *path, struct error *error)
{
    struct json_file file;
    struct error cause;
    bool ok = json_file_open_text(&file, path, error), is_whole;
    for (char *text; ok && (text = reader_line(&file.reader, &is_whole));)
        ok = read_line(project, text, file.reader.line_number, &cause) ||
             fail(error, "%s:%" PRIu64 ": %s", path, file.reader.line_number, cause.message);
    json_file_close(&file);
    return ok;
}

static bool is_listed(const char *list, enum option_id id)
{
    char *spaced = xformat(" %s ", option_name(id));
    bool is_in = strstr(list, spaced);
    free(spaced);
    return is_in;
}

static bool has_one_of(const struct arguments *arguments, const char *list)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (arguments->values[id] && strcmp(arguments->values[id], "false") != 0 &&
            is_listed(list, id))
            return true;
    return false;
}

static bool is_overridden(const struct arguments *given, enum option_id id)
{
    bool has_target =
        given->operands.count || given->values[OPTION_EXE] || given->values[OPTION_PID];
    if (id == OPTION_EXE || id == OPTION_ARGS || id == OPTION_PID)
        return has_target || given->values[id];
    if (id == OPTION_DIR && given->values[OPTION_PID])
        return true;
    const char *range = given->values[OPTION_CAPTURE_RANGE];
    if (id == OPTION_RANGE_NAME && range && strcmp(range, "nvtx") != 0 &&
        strcmp(range, "hgtx") != 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(refinements); i++)
        if (is_listed(refinements[i].options, id) && has_one_of(given, STARTS) &&
            !has_one_of(given, refinements[i].start))
            return true;
    for (size_t i = 0; i < COUNT_OF(alternatives); i++)
        if (is_listed(alternatives[i], id) && has_one_of(given, alternatives[i]))
            return true;
    return given->values[id] && id != OPTION_SET_ENV;
}

static void merge(struct project *project)
{
    struct arguments *given = project->given;
    char *const *own = project->own.values;
    bool is_taken[OPTION_COUNT] = {0};
    vec_each (origin, &project->own.origins)
        if ((is_taken[origin->id] = !is_overridden(given, origin->id)))
            *vec_push(&given->origins) = *origin;
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        if (!is_taken[id])
            continue;
        /* Variables are set in order, so those of the command line win. */
        char *later = given->values[id];
        given->values[id] = later ? xformat("%s,%s", own[id], later) : xstrdup(own[id]);
        free(later);
    }
    if (is_taken[OPTION_EXE] && !given->values[OPTION_DIR] && *project->folder)
        given->values[OPTION_DIR] = xstrdup(project->folder);
    vec_each (name, &project->own.ignored)
        *vec_push(&given->ignored) = *name;
}

bool project_read(struct arguments *arguments, enum command_id command, struct error *error)
{
    const char *path = arguments->values[OPTION_PROJECT];
    if (!path)
        return true;
    struct project project = {command, project_folder_of(path, &arguments->texts), arguments};
    bool ok = read_lines(&project, path, error);
    if (ok)
        merge(&project);
    arguments_free(&project.own);
    return ok && (arguments->operands.count || arguments->values[OPTION_EXE] ||
                  arguments->values[OPTION_PID] ||
                  fail(error,
                       "%s names no program; add a line such as 'exe = ./app', or give "
                       "one on the command line",
                       path));
}
