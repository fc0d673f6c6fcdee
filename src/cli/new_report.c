#include "cli/new_report.h"

#include <unistd.h>

#include "base/file.h"
#include "cli/console.h"
#include "cli/summary.h"
#include "model/report.h"
#include "record/destination.h"

static char *pattern_of(const char *name)
{
    struct buffer pattern = {0};
    for (const char *at = name; *at; at++)
        buffer_add(&pattern, *at == '%' ? "%%" : at, 1 + (*at == '%'));
    buffer_add_text(&pattern, *name ? "" : "report%n");
    return buffer_text(&pattern);
}

static struct store *write_to(const char *pattern, bool overwrite, const struct report_maker *maker,
                              struct error *error)
{
    struct destination destination;
    int fd = destination_create(&destination, pattern, getpid(), overwrite, error);
    if (fd < 0)
        return NULL;
    bool is_written = true;
    vec_each (input, maker->inputs)
        if (file_is_input(*input, destination.path))
            is_written = fail(error, "cannot write %s: it is %s input", destination.path,
                              maker->inputs->count > 1 ? "an" : "the");
    is_written =
        is_written &&
        maker->write(maker->context, fd,
                     destination.staged_path ? destination.staged_path : destination.path, error);
    close(fd);
    if (!is_written) {
        destination_abandon(&destination);
        return NULL;
    }
    struct store *store =
        destination_commit(&destination, error) ? report_open(destination.path, error) : NULL;
    if (store)
        summary_say_where(store, destination.path);
    free(destination.path);
    return store;
}

struct store *new_report_write(const struct arguments *arguments, const char *name,
                               const struct report_maker *maker, int *status)
{
    const char *given = arguments->values[OPTION_OUTPUT];
    char *pattern = given ? xstrdup(given) : pattern_of(name);
    struct store *store = NULL;
    struct error error;
    *status = EXIT_SUCCESS;
    if (!destination_check_pattern(pattern, &error))
        *status = wrong_call(&error);
    else if (!(store =
                   write_to(pattern, arguments_flag(arguments, OPTION_OVERWRITE), maker, &error)))
        *status = failed(&error);
    free(pattern);
    return store;
}
