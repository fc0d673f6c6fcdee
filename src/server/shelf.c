#include "server/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "import/import.h"
#include "merge/gathering.h"
#include "merge/merge.h"
#include "server/child.h"

#define PREFERRED_BUDGET (96 * MIB)
#define OTHERS_BUDGET (32 * MIB) /* together */

enum { IMPORTS_AT_ONCE = 2 };

static void settle(struct shelf *shelf, struct shelved_report *report, struct store *store)
{
    report->state = store ? REPORT_READY : REPORT_FAILED;
    if (store)
        report->outline = outline_create(store);
    shelf->tell(report);
}

/* Opening a pipe here would take its writer away from the import. */
static void open_if_sealed(struct shelf *shelf, struct shelved_report *report)
{
    struct stat status;
    if (strcmp(report->path, "-") == 0)
        return;
    if (stat(report->path, &status) != 0) {
        error_set(&report->news->failure, "cannot read %s: %s", report->path, strerror(errno));
        settle(shelf, report, NULL);
        return;
    }
    int fd = S_ISREG(status.st_mode) ? open(report->path, O_RDONLY | O_CLOEXEC) : -1;
    struct store *store;
    struct error ignored;
    if (fd >= 0 && store_open(fd, &store, &ignored) == STORE_OPENED) {
        store_apply_origin(store);
        settle(shelf, report, store);
    }
    if (fd >= 0)
        close(fd);
}

static struct shelved_report *append(struct shelf *shelf, const char *path)
{
    struct import_news *news =
        mmap(NULL, sizeof *news, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (news == MAP_FAILED)
        abort();
    *vec_push(&shelf->reports) = (struct shelved_report){xstrdup(path), .news = news};
    return &vec_last(&shelf->reports);
}

void shelf_open(struct shelf *shelf, char *const *paths, size_t count)
{
    if (operands_look_like_job(paths, count)) {
        char *name = xformat("%s and %zu more", paths[0], count - 1);
        struct shelved_report *report = append(shelf, name);
        for (size_t i = 0; i < count; i++)
            *vec_push(&report->operands) = xstrdup(paths[i]);
        free(name);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct shelved_report *report = append(shelf, paths[i]);
        if (path_is_folder(paths[i]))
            *vec_push(&report->operands) = xstrdup(paths[i]);
        else
            open_if_sealed(shelf, report);
    }
}

size_t shelf_add(struct shelf *shelf, const char *path)
{
    struct stat ours, there;
    vec_each (report, &shelf->reports)
        if (report->outline && stat(path, &there) == 0 &&
            fstat(report->outline->store->file.fd, &ours) == 0 && ours.st_dev == there.st_dev &&
            ours.st_ino == there.st_ino)
            return (size_t)(report - shelf->reports.items);
    open_if_sealed(shelf, append(shelf, path));
    return shelf->reports.count - 1;
}

/* The process ends after this, and frees nothing. */
static bool fill_scratch(const struct shelved_report *report, struct error *error)
{
    struct gathering gathering;
    if (!report->operands.count)
        return import_to_report(report->path, report->scratch, NULL, error);
    if (!gathering_open(&gathering, report->operands.items, report->operands.count, GATHER_AS_JOB,
                        NULL, error))
        return false;
    return gathering.job ? job_merge(gathering.job, report->scratch, NULL, error)
                         : import_to_report(gathering.paths.items[0], report->scratch, NULL, error);
}

static void start_import(struct shelf *shelf, struct shelved_report *report)
{
    report->scratch = file_create_scratch(UINT64_MAX);
    report->importer = report->scratch < 0 ? -1 : child_fork();
    if (report->importer == 0) {
        progress_share(&report->news->progress);
        _exit(fill_scratch(report, &report->news->failure) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    report->state = REPORT_IMPORTING;
    if (report->importer > 0)
        return;
    error_set(&report->news->failure, "cannot start importing %s into %s: %s", report->path,
              file_temporary_folder(), strerror(errno));
    if (report->scratch >= 0)
        close(report->scratch);
    settle(shelf, report, NULL);
}

static void end_import(struct shelf *shelf, struct shelved_report *report, int status)
{
    struct error *failure = &report->news->failure;
    struct store *store = status == 0 ? report_open_fd(report->scratch, failure) : NULL;
    if (store)
        store->was_imported = true;
    else if (!*failure->message)
        error_set(failure, "the import of %s was cut short: %s", report->path,
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "out of memory");
    close(report->scratch);
    settle(shelf, report, store);
}

bool shelf_tend(struct shelf *shelf)
{
    size_t running = 0;
    vec_each (report, &shelf->reports) {
        int status;
        if (report->state == REPORT_IMPORTING && waitpid(report->importer, &status, WNOHANG) > 0)
            end_import(shelf, report, status);
        running += report->state == REPORT_IMPORTING;
    }
    vec_each (report, &shelf->reports)
        if (report->state == REPORT_WAITING && running < IMPORTS_AT_ONCE) {
            start_import(shelf, report);
            running += report->state == REPORT_IMPORTING;
        }
    return running;
}

void shelf_prefer(struct shelf *shelf, const struct shelved_report *preferred)
{
    vec_each (report, &shelf->reports)
        if (report->outline)
            cache_set_budget(&report->outline->store->cache,
                             report == preferred ? PREFERRED_BUDGET
                                                 : OTHERS_BUDGET / shelf->reports.count);
}

void shelf_close(struct shelf *shelf)
{
    vec_each (report, &shelf->reports) {
        if (report->state == REPORT_IMPORTING) {
            kill(report->importer, SIGKILL);
            waitpid(report->importer, NULL, 0);
            close(report->scratch);
        }
        struct store *store = report->outline ? report->outline->store : NULL;
        outline_free(report->outline);
        store_close(store);
        munmap(report->news, sizeof *report->news);
        free(report->path);
        paths_free(&report->operands);
    }
    vec_free(&shelf->reports);
}
