#include "merge/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum { DEEPEST = 4 };
enum entry_class { ENTRY_REPORT, ENTRY_FILE, ENTRY_FOLDER, ENTRY_OTHER };

bool path_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static enum entry_class class_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? ENTRY_FOLDER : ENTRY_OTHER;
    return extension && strcmp(extension, ".tutti") == 0 ? ENTRY_REPORT : ENTRY_FILE;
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

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static bool add_folder(struct paths *paths, const char *folder, int depth, struct error *error)
{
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
