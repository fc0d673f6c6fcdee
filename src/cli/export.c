#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "export/chrome_json.h"

static char *default_path(const char *input, const char *extension)
{
    const char *dot = strrchr(input, '.');
    size_t size = dot && strcmp(dot, ".tutti") == 0 ? (size_t)(dot - input) : strlen(input);
    return xformat("%.*s.%s", (int)size, input, extension);
}

static int write_export(struct store *store, int fd, const char *name)
{
    struct output output = {.fd = fd};
    export_chrome_json(store, &output);
    return finish_output(&output, name);
}

/* A file appears only once it is whole, so a failure leaves what was there. */
static int export_to_file(struct store *store, const char *input, const char *path, bool overwrite)
{
    struct stat existing, source;
    bool exists = stat(path, &existing) == 0;
    bool is_stream = exists && (S_ISCHR(existing.st_mode) || S_ISFIFO(existing.st_mode));
    if (exists && stat(input, &source) == 0 && source.st_dev == existing.st_dev &&
        source.st_ino == existing.st_ino) {
        say("cannot write %s: it is the input", path);
        return EXIT_FAILURE;
    }
    if (exists && !is_stream && !overwrite) {
        say("%s already exists; add --force-overwrite to replace it", path);
        return EXIT_FAILURE;
    }

    char *target = exists && !is_stream ? realpath(path, NULL) : NULL;
    char *staged = NULL;
    int fd = is_stream ? open(path, O_WRONLY | O_CLOEXEC)
                       : file_create_beside(target ? target : path, &staged);
    int status = fd < 0 ? EXIT_SUCCESS : write_export(store, fd, path);
    if (fd < 0 || close(fd) != 0 ||
        (staged && status == EXIT_SUCCESS && rename(staged, target ? target : path) != 0)) {
        say("cannot write %s: %s", path, strerror(errno));
        status = EXIT_FAILURE;
    }
    if (staged && status != EXIT_SUCCESS)
        unlink(staged);
    free(staged);
    free(target);
    return status;
}

static int run_export(struct arguments *arguments)
{
    static const char *const types[] = {"json", NULL};
    struct error error;
    int type;
    if (!arguments_choice(arguments, OPTION_TYPE, types, &type, &error))
        return wrong_call(&error);
    if (arguments->operands.count != 1) {
        error_set(&error, "export needs one report to read");
        return wrong_call(&error);
    }
    struct analysis_input input;
    if (!inputs_open(&input, arguments->operands.items, 1, &error))
        return failed(&error);

    const char *source = arguments->operands.items[0], *given = arguments->values[OPTION_OUTPUT];
    char *path = given ? xstrdup(given) : default_path(source, types[type]);
    int status = strcmp(path, "-") == 0
                     ? write_export(input.stores[0], STDOUT_FILENO, "the export")
                     : export_to_file(input.stores[0], source, path,
                                      arguments_flag(arguments, OPTION_OVERWRITE));
    if (!given && status == EXIT_SUCCESS)
        say("wrote %s", path);
    free(path);
    inputs_close(&input, arguments->operands.items);
    return status;
}

const struct command export_command = {
    .id = COMMAND_EXPORT,
    .name = "export",
    .operands = "FILE",
    .summary = "Write a report in another format",
    .examples = "  tutti export -t json -o trace.json report1.tutti\n",
    .run = run_export,
};
