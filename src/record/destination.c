#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "wire/ranks.h"

#define EXTENSION ".tutti"

struct expansion {
    pid_t pid;
    unsigned number;
    bool uses_number;
    struct buffer path;
};

/* `*at` is on the q, and moves to the closing brace. */
static bool expand_variable(struct buffer *path, const char **at, struct error *error)
{
    const char *close = (*at)[1] == '{' ? strchr(*at, '}') : NULL;
    if (!close)
        return fail(error, "in the output name, %%q needs a variable in braces, as in %%q{RANK}");
    char *name = xformat("%.*s", (int)(close - *at - 2), *at + 2);
    const char *value = getenv(name);
    if (value)
        buffer_add_text(path, value);
    else
        error_set(error, "the output name uses the variable %s, which is not set", name);
    free(name);
    *at = close;
    return value;
}

static bool expand(struct expansion *out, const char *pattern, struct error *error)
{
    struct utsname system;
    out->path.count = 0;
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            buffer_add_char(&out->path, *at);
        } else if (*at == 'p') {
            buffer_add_decimal(&out->path, out->pid);
        } else if (*at == 'h') {
            buffer_add_text(&out->path, uname(&system) == 0 ? system.nodename : "localhost");
        } else if (*at == 'r') {
            buffer_add_decimal(&out->path, MAX(ranks_recognise(environ).rank, 0));
        } else if (*at == 'n') {
            buffer_add_decimal(&out->path, out->number);
            out->uses_number = true;
        } else if (*at != 'q') {
            return fail(error,
                        "the output name has %%%.1s, which is none of %%p, %%h, %%r, %%n, "
                        "%%q{VARIABLE} and %%%%",
                        at);
        } else if (!expand_variable(&out->path, &at, error)) {
            return false;
        }
    }
    const char *path = buffer_text(&out->path);
    size_t size = out->path.count;
    if (strcmp(path, "-") == 0)
        return fail(error, "a report needs a file, and cannot go to standard output");
    if (!size || path[size - 1] == '/')
        return fail(error, "the output '%s' needs a file name", path);
    if (size < strlen(EXTENSION) || strcmp(path + size - strlen(EXTENSION), EXTENSION) != 0)
        buffer_add_text(&out->path, EXTENSION);
    buffer_text(&out->path);
    return true;
}

bool destination_check_pattern(const char *pattern, struct error *error)
{
    struct expansion expansion = {0};
    bool valid = expand(&expansion, pattern, error);
    vec_free(&expansion.path);
    return valid;
}

static int stage_replacement(struct destination *destination)
{
    char *target = realpath(destination->path, NULL);
    struct stat status;
    if (target && stat(target, &status) == 0 && !S_ISREG(status.st_mode)) {
        free(target);
        errno = S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
        return -1;
    }
    if (target && lstat(destination->path, &status) == 0 && S_ISLNK(status.st_mode))
        replace_string(&destination->path, target);
    free(target);
    if (access(destination->path, W_OK) != 0 && errno != ENOENT)
        return -1;
    return file_create_beside(destination->path, &destination->staged_path);
}

static void explain_failure(const char *path, struct error *error)
{
    if (errno == EEXIST)
        error_set(error, "%s already exists; add --force-overwrite to replace it", path);
    else
        error_set(error, "cannot write %s: %s", path, strerror(errno));
}

int destination_create(struct destination *destination, const char *pattern, pid_t pid,
                       bool overwrite, struct error *error)
{
    struct expansion expansion = {.pid = pid};
    *destination = (struct destination){0};
    int fd;
    do {
        expansion.number++;
        if (!expand(&expansion, pattern, error)) {
            vec_free(&expansion.path);
            return -1;
        }
        fd = open(expansion.path.items, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST && expansion.uses_number);
    destination->path = expansion.path.items;

    if (fd < 0 && errno == EEXIST && overwrite)
        fd = stage_replacement(destination);
    if (fd >= 0)
        return fd;
    explain_failure(destination->path, error);
    replace_string(&destination->path, NULL);
    return -1;
}

char *destination_stem(const char *path)
{
    size_t size = strlen(path), extension = strlen(EXTENSION);
    size -= size >= extension && strcmp(path + size - extension, EXTENSION) == 0 ? extension : 0;
    return xformat("%.*s", (int)size, path);
}

char *destination_path(const char *stem, unsigned number)
{
    return number ? xformat("%s.%u" EXTENSION, stem, number) : xformat("%s" EXTENSION, stem);
}

static bool is_taken(const char *stem, unsigned number)
{
    char *path = destination_path(stem, number);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

size_t destination_count_spools(const char *stem)
{
    struct buffer pattern = {0};
    for (const char *c = stem; *c; c++)
        buffer_format(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    buffer_add_text(&pattern, ".[0-9]*.spool");
    glob_t found = {0};
    size_t count = glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    vec_free(&pattern);
    return count;
}

static bool can_write(const char *stem, unsigned number, bool overwrite, struct error *error)
{
    struct destination trial = {destination_path(stem, number)};
    errno = EEXIST;
    int fd = overwrite || access(trial.path, F_OK) != 0 ? stage_replacement(&trial) : -1;
    if (fd < 0) {
        explain_failure(trial.path, error);
        free(trial.path);
        return false;
    }
    close(fd);
    destination_abandon(&trial);
    return true;
}

char *destination_find_stem(const char *pattern, pid_t pid, bool is_numbered, bool overwrite,
                            struct error *error)
{
    struct expansion expansion = {.pid = pid};
    char *stem = NULL;
    do {
        expansion.number++;
        free(stem);
        stem = expand(&expansion, pattern, error) ? destination_stem(expansion.path.items) : NULL;
    } while (stem && expansion.uses_number &&
             (is_taken(stem, 0) || is_taken(stem, 1) || destination_count_spools(stem)));
    vec_free(&expansion.path);
    if (stem && !can_write(stem, is_numbered, overwrite, error))
        replace_string(&stem, NULL);
    return stem;
}

bool destination_commit(struct destination *destination, struct error *error)
{
    if (destination->staged_path && rename(destination->staged_path, destination->path) != 0) {
        error_set(error, "cannot replace %s: %s; the report is %s", destination->path,
                  strerror(errno), destination->staged_path);
        replace_string(&destination->path, destination->staged_path);
        replace_string(&destination->staged_path, NULL);
        return false;
    }
    replace_string(&destination->staged_path, NULL);
    return true;
}

void destination_abandon(struct destination *destination)
{
    unlink(destination->staged_path ? destination->staged_path : destination->path);
    replace_string(&destination->staged_path, NULL);
    replace_string(&destination->path, NULL);
}
