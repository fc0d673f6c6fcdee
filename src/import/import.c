#include "import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "import/formats.h"
#include "store/recover.h"

static bool is_plain_file(const struct reader *reader)
{
    return reader->file_size && !reader->is_packed;
}

/* Gives the content a name: the file's own if it has one, else that of a copy, to be unlinked. */
static char *name_content(struct reader *reader, int fd, bool *is_copy, struct error *error)
{
    char *link = xformat("/proc/self/fd/%d", fd);
    char *path = is_plain_file(reader) ? realpath(link, NULL) : NULL;
    free(link);
    *is_copy = !path;
    if (path)
        return path;
    path = xformat("%s/tutti-input-XXXXXX", file_temporary_folder());
    int copy = mkostemp(path, O_CLOEXEC);
    if (copy < 0)
        error_set(error, "cannot make a temporary copy in %s: %s", file_temporary_folder(),
                  strerror(errno));
    else if (!reader_spool(reader, copy))
        unlink(path);
    if (copy < 0 || reader->failed)
        replace_string(&path, NULL);
    if (copy >= 0)
        close(copy);
    return path;
}

static bool run_format(struct importer *importer, const struct import_format *format, int fd)
{
    bool is_copy = false;
    char *path = NULL;
    if (format->needs_path &&
        !(path = name_content(&importer->reader, fd, &is_copy, importer->error)))
        return false;
    importer->path = path;
    model_set_meta(importer->model, "format", "%s", format->name);
    model_set_meta(importer->model, "version", "%s", TUTTI_VERSION);
    bool imported = format->import(importer);
    if (is_copy)
        unlink(path);
    free(path);
    if (imported && !importer->reader.failed)
        importer_finish(importer);
    return imported;
}

/* The reader has been opened on `fd`. Does not take over `report_fd`. */
static bool import_content(struct importer *importer, int fd, int report_fd,
                           const char *report_path)
{
    struct error *error = importer->error;
    const struct import_format *format =
        importer->reader.failed ? NULL : format_recognize(&importer->reader, error);
    importer->model = model_create(fcntl(report_fd, F_DUPFD_CLOEXEC, 0));
    bool imported = format && run_format(importer, format, fd) && !importer->reader.failed;
    if (importer->reader.failed)
        *error = importer->reader.error;
    if (!imported) {
        model_free(importer->model);
        return false;
    }
    int failure = model_finish(importer->model, report_path);
    if (importer->scratch_failure || (failure && !report_path))
        return fail(error, "cannot write a scratch file in %s: %s; TMPDIR chooses the folder",
                    file_temporary_folder(),
                    strerror(failure ? failure : importer->scratch_failure));
    return !failure || fail(error, "cannot write the report: %s", strerror(failure));
}

static bool holds_report(const struct reader *reader, int fd)
{
    struct block_file file;
    struct error ignored;
    return block_has_file_magic(reader_view(reader)) ||
           (is_plain_file(reader) && block_file_open(&file, fd, &ignored));
}

static bool check_readable(int fd, struct error *error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail(error, "%s", strerror(errno));
    if (isatty(fd))
        return fail(error, "it is a terminal");
    return !S_ISDIR(status.st_mode) || fail(error, "it is a folder");
}

struct store *import_open_fd(int fd, struct error *error)
{
    if (!check_readable(fd, error))
        return NULL;
    struct importer importer = {.error = error};
    progress_start("Importing");
    reader_open(&importer.reader, fd);
    bool is_report = holds_report(&importer.reader, fd);
    struct store *store = NULL;
    if (is_report && is_plain_file(&importer.reader)) {
        store = report_open_fd(fd, error);
    } else {
        const struct reader *reader = &importer.reader;
        int scratch = file_create_scratch(reader->exhausted ? 0 : UINT64_MAX);
        if (is_report && !reader_spool(&importer.reader, scratch))
            *error = reader->error;
        else if (is_report || import_content(&importer, fd, scratch, NULL))
            store = report_open_fd(scratch, error);
        if (store)
            store->was_imported = !is_report;
        close(scratch);
    }
    importer_free(&importer);
    progress_stop();
    return store;
}

static int open_input(const char *path)
{
    return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_RDONLY | O_CLOEXEC);
}

static void name_failure(const char *path, const struct error *cause, struct error *error)
{
    error_set(error, "cannot read %s: %s", strcmp(path, "-") == 0 ? "standard input" : path,
              cause->message);
}

struct store *import_open(const char *path, struct error *error)
{
    struct error cause;
    int fd = open_input(path);
    struct store *store = import_open_fd(fd, &cause);
    if (!store)
        name_failure(path, &cause, error);
    if (fd >= 0)
        close(fd);
    return store;
}

static int64_t rank_in_beginning(int fd)
{
    struct reader reader;
    reader_open(&reader, fd);
    const char *info = reader.failed ? NULL : strstr(reader.at, "\"distributedInfo\"");
    const char *key = info ? strstr(info, "\"rank\"") : NULL;
    int64_t rank = key && strchr(key, ':') ? strtoll(strchr(key, ':') + 1, NULL, 10) : NO_VALUE;
    reader_close(&reader);
    return rank;
}

int64_t import_peek_rank(const char *path)
{
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NO_VALUE;
    struct store *store;
    struct error ignored;
    int64_t rank = NO_VALUE;
    if (store_open(fd, &store, &ignored) == STORE_OPENED) {
        vec_each (track, &store->catalog.tracks)
            if (track->id && track->rank >= 0 && (rank < 0 || track->rank < rank))
                rank = track->rank;
        store_close(store);
    } else {
        rank = rank_in_beginning(fd);
    }
    close(fd);
    return rank;
}

/* Writing a report out again also makes the recovery of a damaged one last. */
static bool rewrite_report(struct reader *reader, int fd, int report_fd, const char *report_path,
                           struct error *error)
{
    int copy = is_plain_file(reader) ? -1 : file_create_scratch(UINT64_MAX);
    struct store_writer *writer = store_create(fcntl(report_fd, F_DUPFD_CLOEXEC, 0));
    bool copied = is_plain_file(reader) || reader_spool(reader, copy);
    if (!copied)
        *error = reader->error;
    bool recovered = copied && store_recover(copy < 0 ? fd : copy, writer, error);
    if (copy >= 0)
        close(copy);
    if (!recovered) {
        store_writer_free(writer);
        return false;
    }
    int failure = model_finish(model_adopt(writer), report_path);
    return !failure || fail(error, "cannot write the report: %s", strerror(failure));
}

bool import_to_report(const char *path, int report_fd, const char *report_path, struct error *error)
{
    struct error cause;
    int fd = open_input(path);
    bool imported = check_readable(fd, &cause);
    if (imported) {
        struct importer importer = {.error = &cause};
        progress_start("Importing");
        reader_open(&importer.reader, fd);
        imported = holds_report(&importer.reader, fd)
                       ? rewrite_report(&importer.reader, fd, report_fd, report_path, &cause)
                       : import_content(&importer, fd, report_fd, report_path);
        importer_free(&importer);
        progress_stop();
    }
    if (!imported)
        name_failure(path, &cause, error);
    if (fd >= 0)
        close(fd);
    return imported;
}
