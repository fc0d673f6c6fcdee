#include "cli/export.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/python_table.h"
#include "export/chrome_json.h"
#include "export/folded.h"
#include "export/perfetto.h"
#include "export/pstats.h"
#include "query/sqlite_file.h"

enum export_type {
    EXPORT_JSON,
    EXPORT_PERFETTO,
    EXPORT_SQLITE,
    EXPORT_FOLDED,
    EXPORT_PSTATS,
    EXPORT_TYPES,
};

#define TYPE_NAMES "json", "perfetto", "sqlite", "folded", "pstats"

static const char *const extensions[] = {".json", ".pftrace", ".sqlite", ".folded", ".pstats"};

struct request {
    enum export_type type;
    const char *input, *path;
    bool overwrite;
    struct python_options python;
};

/* The size of what comes before the extension, or of all if it has another. */
static size_t stem_size(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0 ? (size_t)(dot - path) : strlen(path);
}

static char *default_path(const char *input, enum export_type type)
{
    input = strcmp(input, "-") == 0 ? "report" : input;
    return xformat("%.*s%s", (int)stem_size(input, ".tutti"), input, extensions[type]);
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool fail_to_write(const char *path, int cause, struct error *error)
{
    return fail(error, "cannot write %s: %s", path, strerror(cause));
}

static bool check_request(const struct request *request, struct error *error)
{
    const char *path = request->path;
    bool is_binary = request->type != EXPORT_JSON && request->type != EXPORT_FOLDED;
    struct stat status;
    if (is_binary && (is_standard_output(path) ? isatty(STDOUT_FILENO) : file_is_terminal(path)))
        return fail(error, "this format is binary, and %s is a terminal",
                    is_standard_output(path) ? "standard output" : path);
    if (path[stem_size(path, ".gz")] || path[stem_size(path, ".zst")])
        return fail(error, "exports are not packed; pipe the output of '-o -' into gzip or zstd");
    if (is_standard_output(path) || stat(path, &status) != 0)
        return true;
    if (file_is_input(request->input, path))
        return fail(error, "cannot write %s: it is the input", path);
    if (S_ISDIR(status.st_mode))
        return fail_to_write(path, EISDIR, error);
    return request->overwrite || is_stream(path) ||
           fail(error, "%s already exists; add --force-overwrite to replace it", path);
}

/* SQLite needs a file to seek in, so a stream gets a copy of a temporary one. */
static bool stream_sqlite(struct store *store, struct output *output, struct error *error)
{
    char *path = xformat("%s/tutti-export-XXXXXX", file_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    struct error cause;
    bool written =
        fd < 0 ? fail(&cause, "%s", strerror(errno)) : sqlite_file_write(store, path, &cause);
    if (fd >= 0)
        unlink(path);
    free(path);
    char block[64 * KIB];
    for (ssize_t size; written && output_step(output) && (size = read(fd, block, sizeof block));)
        if (size > 0)
            buffer_add(&output->pending, block, (size_t)size);
        else
            written = fail(&cause, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return written ||
           fail(error, "cannot write a scratch file in %s: %s; TMPDIR chooses the folder",
                file_temporary_folder(), cause.message);
}

static void write_perfetto(struct store *store, struct output *output)
{
    struct perfetto_changes changes = export_perfetto(store, output);
    progress_hide();
    if (changes.time_added)
        say("note: Perfetto has no negative times, so all are %s ns later than in the report",
            format_count(changes.time_added).text);
    if (changes.samples_left_out)
        say("loss: samples without a time or a thread were left out (%s); -t folded keeps them",
            format_count(changes.samples_left_out).text);
}

static int write_stream(struct store *store, const struct request *request, int fd,
                        const char *name)
{
    enum export_type type = request->type;
    struct error error;
    struct output output = {.fd = fd};
    bool written = true;
    if (type == EXPORT_JSON)
        export_chrome_json(store, &output);
    else if (type == EXPORT_PERFETTO)
        write_perfetto(store, &output);
    else if (type == EXPORT_FOLDED)
        export_folded(store, &output);
    else if (type == EXPORT_PSTATS)
        written =
            export_pstats((struct analysis_input){&store, 1, FILTER_ALL, .python = request->python},
                          &output, &error);
    else
        written = stream_sqlite(store, &output, &error);
    progress_hide();
    int status = finish_output(&output, name);
    return written ? status : failed(&error);
}

static int write_sqlite(struct store *store, const char *staged, const char *name)
{
    struct error cause;
    if (sqlite_file_write(store, staged, &cause))
        return EXIT_SUCCESS;
    progress_hide();
    say("cannot write %s: %s", name, cause.message);
    return EXIT_FAILURE;
}

/* A file appears only once it is whole, so a failure leaves what was there. */
static int write_file(struct store *store, const struct request *request)
{
    const char *path = request->path;
    struct error error;
    char *target = realpath(path, NULL), *staged = NULL;
    int fd = is_stream(path) ? open(path, O_WRONLY | O_CLOEXEC)
                             : file_create_beside(target ? target : path, &staged);
    int status = EXIT_SUCCESS;
    if (fd >= 0)
        status = staged && request->type == EXPORT_SQLITE ? write_sqlite(store, staged, path)
                                                          : write_stream(store, request, fd, path);
    if (fd < 0 || close(fd) != 0 ||
        (staged && status == EXIT_SUCCESS && rename(staged, target ? target : path) != 0)) {
        fail_to_write(path, errno, &error);
        status = failed(&error);
    }
    if (staged && status != EXIT_SUCCESS)
        unlink(staged);
    free(staged);
    free(target);
    return status;
}

bool export_parse_formats(char *list, unsigned *formats, struct error *error)
{
    static const char *const names[] = {TYPE_NAMES, "none", NULL};
    *formats = 0;
    for (const char *name; (name = list_next(&list));) {
        size_t type = 0;
        while (names[type] && strcmp(name, names[type]) != 0)
            type++;
        if (!names[type]) {
            error_unknown(error, "--export format", name, names);
            return false;
        }
        *formats |= type < EXPORT_TYPES ? 1U << type : 0;
    }
    return true;
}

bool export_check_beside(const char *report_path, unsigned formats, bool overwrite,
                         struct error *error)
{
    bool can_write = true;
    for (unsigned type = 0; can_write && type < EXPORT_TYPES; type++) {
        char *path = default_path(report_path, type);
        can_write = !(formats & 1U << type) ||
                    check_request(&(struct request){type, report_path, path, overwrite}, error);
        free(path);
    }
    return can_write;
}

void export_beside(struct store *store, const char *report_path, unsigned formats, bool overwrite,
                   bool quiet)
{
    store->shows_progress = true;
    for (unsigned type = 0; type < EXPORT_TYPES; type++) {
        if (!(formats & 1U << type))
            continue;
        struct error error;
        char *path = default_path(report_path, type);
        store->bytes_read = 0;
        progress_start("Exporting");
        int status = export_check_beside(report_path, 1U << type, overwrite, &error)
                         ? write_file(store, &(struct request){type, report_path, path})
                         : failed(&error);
        progress_stop();
        if (status == EXIT_SUCCESS && !quiet)
            say("wrote %s", path);
        free(path);
    }
}

/* Without --type, the output's extension decides. */
static bool choose_type(const struct arguments *arguments, enum export_type *type,
                        struct error *error)
{
    static const char *const names[] = {TYPE_NAMES, NULL};
    const char *output = arguments->values[OPTION_OUTPUT];
    int choice;
    if (!arguments_choice(arguments, OPTION_TYPE, names, &choice, error))
        return false;
    *type = choice;
    for (unsigned each = 0; output && !arguments->values[OPTION_TYPE] && each < EXPORT_TYPES;
         each++)
        if (output[stem_size(output, extensions[each])])
            *type = each;
    return !output || arguments->values[OPTION_TYPE] || !output[stem_size(output, ".csv")] ||
           fail(error, "export writes no CSV; `tutti stats -f csv` and `tutti query -f csv` do");
}

static int run_request(const struct request *request, char *const *operands, size_t count)
{
    struct error error;
    struct gathering inputs;
    struct request checked = *request;
    for (size_t i = 0; i < count; i++) {
        checked.input = operands[i];
        if (!check_request(&checked, &error))
            return failed(&error);
    }
    struct store *store = inputs_open_as_one(&inputs, operands, count, &error);
    if (!store)
        return failed(&error);
    int status = is_standard_output(request->path)
                     ? write_stream(store, request, STDOUT_FILENO, "the export")
                     : write_file(store, request);
    inputs_close(&inputs);
    return status;
}

static int run_export(struct arguments *arguments)
{
    struct error error;
    struct request request = {.overwrite = arguments_flag(arguments, OPTION_OVERWRITE)};
    if (!choose_type(arguments, &request.type, &error) ||
        !python_table_read_options(arguments, &request.python, &error))
        return wrong_call(&error);
    if (!arguments->operands.count) {
        error_set(&error, "export needs a report to read");
        return wrong_call(&error);
    }
    const char *given = arguments->values[OPTION_OUTPUT];
    char *name = inputs_name(arguments->operands.items, arguments->operands.count);
    char *path = given ? xstrdup(given) : default_path(name, request.type);
    free(name);
    request.path = path;
    int status = run_request(&request, arguments->operands.items, arguments->operands.count);
    if (!given && status == EXIT_SUCCESS)
        say("wrote %s", path);
    free(path);
    return status;
}

const struct command export_command = {
    .id = COMMAND_EXPORT,
    .name = "export",
    .operands = "FILE...",
    .summary = "Write a report in another format",
    .examples = "  tutti export -t perfetto report1.tutti\n"
                "  tutti export -t folded -o - report1.tutti | flamegraph.pl > flame.svg\n"
                "  tutti export -t pstats report1.tutti && snakeviz report1.pstats\n",
    .run = run_export,
};
