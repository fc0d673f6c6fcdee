#include "merge/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/block.h"

enum { DEEPEST = 4 };
enum entry_class { ENTRY_REPORT, ENTRY_FILE, ENTRY_FOLDER, ENTRY_OTHER };

bool path_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static enum entry_class class_of(const char *path)
{
    static const char *const extensions[] = {"tutti",  "json", "gz", "zst",
                                             "sqlite", "sql",  "db", "nvvp"};
    const char *extension = strrchr(path, '.');
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? ENTRY_FOLDER : ENTRY_OTHER;
    for (size_t i = 0; extension && i < COUNT_OF(extensions); i++)
        if (strcmp(extension + 1, extensions[i]) == 0)
            return i ? ENTRY_FILE : ENTRY_REPORT;
    return ENTRY_OTHER;
}

static int is_shown(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

/* Only the entries of the first class that there is. */
static enum entry_class list_best(const char *folder, struct dirent **entries, int count,
                                  struct paths *best)
{
    enum entry_class best_class = ENTRY_FOLDER;
    for (int i = 0; i < count; i++) {
        char *path = xformat("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                             entries[i]->d_name);
        enum entry_class class = class_of(path);
        if (class < best_class) {
            paths_free(best);
            best_class = class;
        }
        if (class == best_class)
            *vec_push(best) = path;
        else
            free(path);
        free(entries[i]);
    }
    return best_class;
}

static bool is_report(const char *path)
{
    char head[64];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool has_magic =
        file_read_at(fd, head, sizeof head, 0) && block_has_file_magic(view_of(head, sizeof head));
    if (fd >= 0)
        close(fd);
    return has_magic;
}

/* The file that stands for a simulator's folder, or NULL. Ascend's binary may lack the trace. */
static char *find_simulation(const char *folder)
{
    char *binary = xformat("%s/visualize_data.bin", folder),
         *trace = xformat("%s/trace.json", folder);
    char *dump = xformat("%s/../dump", folder);
    bool has_binary = access(binary, F_OK) == 0, has_trace = access(trace, F_OK) == 0;
    char **found = has_binary && (!has_trace || is_report(binary))     ? &binary
                   : has_trace && (has_binary || path_is_folder(dump)) ? &trace
                                                                       : NULL;
    char *path = found ? xstrdup(*found) : NULL;
    free(binary);
    free(trace);
    free(dump);
    return path;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static bool add_folder(struct paths *paths, const char *folder, int depth, struct error *error)
{
    char *simulation = find_simulation(folder);
    if (simulation)
        return (*vec_push(paths) = simulation);
    struct dirent **entries;
    int count = scandir(folder, &entries, is_shown, versionsort);
    if (count < 0)
        return fail(error, "cannot read %s: %s", folder, strerror(errno));
    struct paths best = {0};
    bool has_files = list_best(folder, entries, count, &best) != ENTRY_FOLDER, is_read = true;
    free(entries);
    vec_each (path, &best) {
        if (has_files)
            *vec_push(paths) = xstrdup(*path);
        else if (depth < DEEPEST)
            is_read = is_read && add_folder(paths, *path, depth + 1, error);
    }
    paths_free(&best);
    return is_read;
}

bool paths_add(struct paths *paths, const char *path, struct error *error)
{
    size_t before = paths->count;
    if (!path_is_folder(path)) {
        *vec_push(paths) = xstrdup(path);
        return true;
    }
    return add_folder(paths, path, 0, error) &&
           (paths->count > before ||
            fail(error, "cannot read %s: it is a folder with no reports or traces in it", path));
}

void paths_free(struct paths *paths)
{
    vec_each (path, paths)
        free(*path);
    vec_free(paths);
}
