#include "import/import.h"

#include "cli/console.h"
#include "cli/new_report.h"

/* The file's name without its folder and its extensions; empty for standard input. */
static char *default_name(const char *path)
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
    return xformat("%.*s", strcmp(path, "-") == 0 ? 0 : (int)size, name);
}

static bool import_into(void *input, int fd, const char *path, struct error *error)
{
    return import_to_report(input, fd, path, error);
}

static int run_import(struct arguments *arguments)
{
    struct error error;
    char **operands = arguments->operands.items;
    if (!arguments->operands.count) {
        error_set(&error, "import needs a file to read, or - for standard input");
        return wrong_call(&error);
    }
    if (arguments->operands.count > 1 || path_is_folder(operands[0]))
        return merge_command.run(arguments);
    char *name = default_name(operands[0]);
    struct report_maker maker = {&(struct paths){operands, 1}, import_into, operands[0]};
    int status;
    struct store *store = new_report_write(arguments, name, &maker, &status);
    if (store)
        say_diagnostics(&store->catalog, SEVERITY_NOTE);
    store_close(store);
    free(name);
    return status;
}

const struct command import_command = {
    .id = COMMAND_IMPORT,
    .name = "import",
    .operands = "FILE...",
    .summary = "Turn another tool's trace into a report, which then opens at once",
    .examples = "  tutti import -o step trace.json.gz\n"
                "  perf script | tutti import -o cpu -\n",
    .run = run_import,
};
