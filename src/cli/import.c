#include "import/import.h"

#include <unistd.h>

#include "base/file.h"
#include "cli/console.h"
#include "cli/summary.h"
#include "record/destination.h"

/* The file's name without its folder and its extensions, as an output pattern. */
static char *default_output(const char *path)
{
    static const char *const extensions[] = {".gz",  ".zst", ".json",     ".sqlite", ".sql",
                                             ".csv", ".txt", ".nsys-rep", ".folded", ".nvvp"};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        size_t extension = strlen(extensions[i]);
        if (size > extension && strncmp(name + size - extension, extensions[i], extension) == 0)
            size -= extension;
    }
    struct buffer pattern = {0};
    for (size_t i = 0; i < size; i++)
        buffer_add(&pattern, name[i] == '%' ? "%%" : name + i, 1 + (name[i] == '%'));
    if (!size || strcmp(path, "-") == 0) {
        pattern.count = 0;
        buffer_add_text(&pattern, "report%n");
    }
    return buffer_text(&pattern);
}

static int import_into(const char *input, const char *pattern, bool overwrite)
{
    struct error error;
    struct destination destination;
    int fd = destination_create(&destination, pattern, getpid(), overwrite, &error);
    if (fd < 0)
        return failed(&error);
    const char *written = destination.staged_path ? destination.staged_path : destination.path;
    bool imported = file_is_input(input, destination.path)
                        ? fail(&error, "cannot write %s: it is the input", destination.path)
                        : import_to_report(input, fd, written, &error);
    close(fd);
    if (!imported) {
        destination_abandon(&destination);
        return failed(&error);
    }
    struct store *store =
        destination_commit(&destination, &error) ? report_open(destination.path, &error) : NULL;
    if (store) {
        summary_say_where(store, destination.path);
        say_diagnostics(&store->catalog, SEVERITY_NOTE);
    }
    int status = store ? EXIT_SUCCESS : failed(&error);
    store_close(store);
    free(destination.path);
    return status;
}

static int run_import(struct arguments *arguments)
{
    struct error error;
    if (arguments->operands.count != 1) {
        error_set(&error, "import needs one file to read, or - for standard input");
        return wrong_call(&error);
    }
    const char *input = arguments->operands.items[0], *given = arguments->values[OPTION_OUTPUT];
    char *pattern = given ? xstrdup(given) : default_output(input);
    int status = destination_check_pattern(pattern, &error)
                     ? import_into(input, pattern, arguments_flag(arguments, OPTION_OVERWRITE))
                     : wrong_call(&error);
    free(pattern);
    return status;
}

const struct command import_command = {
    .id = COMMAND_IMPORT,
    .name = "import",
    .operands = "FILE",
    .summary = "Turn another tool's trace into a report, which then opens at once",
    .examples = "  tutti import -o step trace.json.gz\n"
                "  perf script | tutti import -o cpu -\n",
    .run = run_import,
};
