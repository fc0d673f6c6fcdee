/* Nsight Systems' own reports are a closed format, which only `nsys export` can open. */
#include <errno.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/executable.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "import/formats.h"

#define POLL_US 20000

static bool recognizes(struct view head)
{
    static const char magic[] = "NVIDIA Tegra Profiler Report";
    return head.size >= strlen(magic) && memcmp(head.at, magic, strlen(magic)) == 0;
}

/* The length of the path without its extension, or 0 if nsys would not take it for a report's. */
static size_t stem_size(const char *path)
{
    const char *dot = strrchr(path, '.');
    bool is_report = dot && (strcmp(dot, ".nsys-rep") == 0 || strcmp(dot, ".qdrep") == 0);
    return is_report ? (size_t)(dot - path) : 0;
}

static bool refuse(struct importer *importer)
{
    const char *path = stem_size(importer->path) ? importer->path : "FILE.nsys-rep";
    char *output = xformat("%.*s.sqlite", (int)stem_size(path), path);
    struct buffer command = {0};
    buffer_add_text(&command, "nsys export --type sqlite --output ");
    text_add_shell_word(&command, output);
    buffer_add_char(&command, ' ');
    text_add_shell_word(&command, path);
    error_set(importer->error,
              "it is in the closed format of Nsight Systems, and nsys is not on PATH; where it is "
              "installed, run this and read the result: %s",
              buffer_text(&command));
    vec_free(&command);
    free(output);
    return false;
}

/* nsys wants its own extension, and some of its commands write to their input. */
static bool copy_input(struct importer *importer, const char *path)
{
    struct reader reader = {0};
    int from = open(importer->path, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool copied = to >= 0 || fail(importer->error, "cannot copy it for nsys: %s", strerror(errno));
    if (copied) {
        reader_open(&reader, from);
        if (!(copied = reader_spool(&reader, to)))
            *importer->error = reader.error;
        reader_close(&reader);
        close(to);
    }
    if (from >= 0)
        close(from);
    return copied;
}

/* Gives the errno of a failure. */
static int start_export(pid_t *pid, char *nsys, char *input, char *output, const char *log)
{
    char *words[] = {nsys, "export", "--type", "sqlite", "--output", output, input, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    int failure = posix_spawn(pid, nsys, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool await_export(pid_t pid, const char *output)
{
    int status = 0;
    struct stat written = {0};
    progress_start("Converting with nsys");
    while (waitpid(pid, &status, WNOHANG) == 0) {
        usleep(POLL_US);
        progress_update(stat(output, &written) == 0 ? (uint64_t)written.st_size : 0, 0);
    }
    progress_start("Importing");
    return status == 0 && access(output, R_OK) == 0;
}

static bool run_export(struct importer *importer, char *nsys, char *input, char *output,
                       const char *log)
{
    pid_t pid;
    int failure = start_export(&pid, nsys, input, output, log);
    if (failure)
        return fail(importer->error, "cannot run %s: %s", nsys, strerror(failure));
    if (await_export(pid, output))
        return true;
    char line[400];
    bool has_reason = file_first_line(log, line, sizeof line) && *line;
    return fail(importer->error, "nsys export could not convert it%s%s", has_reason ? ": " : "",
                has_reason ? line : "");
}

static bool convert_and_import(struct importer *importer, char *nsys, const char *folder)
{
    const char *original = importer->path;
    char *input = xformat("%s/report%s", folder,
                          stem_size(original) ? original + stem_size(original) : ".nsys-rep");
    char *output = xformat("%s/report.sqlite", folder), *log = xformat("%s/log", folder);
    bool imported = copy_input(importer, input) && run_export(importer, nsys, input, output, log);
    importer->path = output;
    imported = imported && sqlite_format.import(importer);
    importer->path = original;
    free(input);
    free(output);
    free(log);
    return imported;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static bool import(struct importer *importer)
{
    char nsys[PATH_MAX];
    if (!executable_find("nsys", getenv("PATH"), nsys))
        return refuse(importer);
    char *folder = xformat("%s/tutti-nsys-XXXXXX", file_temporary_folder());
    bool imported = mkdtemp(folder) || fail(importer->error, "cannot make a folder in %s: %s",
                                            file_temporary_folder(), strerror(errno));
    if (imported) {
        imported = convert_and_import(importer, nsys, folder);
        nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    free(folder);
    return imported;
}

const struct import_format nsys_rep_format = {"nsys-rep", recognizes, import, .is_binary = true,
                                              .needs_path = true};
