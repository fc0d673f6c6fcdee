#include "cli/project_paths.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

char *project_folder_of(const char *path, struct arena *arena)
{
    struct stat status;
    const char *slash = strrchr(path, '/');
    bool is_in_folder = slash && strcmp(path, "/dev/stdin") != 0 &&
                        strncmp(path, "/dev/fd/", strlen("/dev/fd/")) != 0 &&
                        stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return arena_copy(arena, path, is_in_folder ? (size_t)(slash + 1 - path) : 0);
}

static bool is_file_in(const char *folder, const char *name, int permission)
{
    struct stat status;
    char *path = xformat("%s%s", folder, name);
    bool is_file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, permission) == 0;
    free(path);
    return is_file;
}

static void add_path(struct buffer *out, const char *path, const char *folder, bool is_pattern)
{
    const char *home = getenv("HOME");
    if (home && path[0] == '~' && (!path[1] || path[1] == '/')) {
        folder = home;
        path++;
    } else if (*path == '/' || (is_pattern && strncmp(path, "%q{", 3) == 0)) {
        folder = "";
    } else if (*folder && strncmp(path, "./", 2) == 0) {
        path += 1 + strspn(path + 1, "/");
    }
    for (; *folder; folder++)
        buffer_add(out, is_pattern && *folder == '%' ? "%%" : folder,
                   is_pattern && *folder == '%' ? 2 : 1);
    buffer_add_text(out, path);
}

/* Where the option also takes words such as `all`, a path is known by its looks. */
static void add_list(struct buffer *out, const char *value, const char *folder, bool takes_words)
{
    char *copy = xstrdup(value), *rest = copy;
    for (const char *item; (item = strsep(&rest, takes_words ? "," : ",:"));) {
        item += strspn(item, " ");
        bool is_path = !takes_words || strchr(item, '/') || strcasestr(item, ".json") ||
                       is_file_in(folder, item, R_OK);
        add_path(out, item, is_path && *item ? folder : "", false);
        buffer_add_text(out, rest ? "," : "");
    }
    free(copy);
}

char *project_rebase(const struct option *option, const char *value, const char *folder)
{
    struct buffer out = {0};
    const char *kind = option->value_name ? option->value_name : "";
    bool is_path = strstr(kind, "FILE") || strstr(kind, "FOLDER") || strstr(kind, "PATH");
    if (option->id == OPTION_EXE && !strchr(value, '/'))
        add_path(&out, value,
                 !is_file_in(folder, value, X_OK) ? ""
                 : *folder                        ? folder
                                                  : "./",
                 false);
    else if (is_path && option->form == FORM_LIST)
        add_list(&out, value, folder, strchr(kind, '|'));
    else if (is_path || option->id == OPTION_EXE || option->id == OPTION_OUTPUT)
        add_path(&out, value, folder, option->id == OPTION_OUTPUT);
    else
        buffer_add_text(&out, value);
    return buffer_text(&out);
}
