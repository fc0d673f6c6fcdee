/* The files that a folder stands for. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct paths {
    char **items;
    size_t count, capacity;
};

bool path_is_folder(const char *path);
/* Adds a folder's reports; or else all its files; or else those of its folders. Hidden files are
 * passed over, and numbers in names rise. Any other path is added as it is. */
bool paths_add(struct paths *paths, const char *path, struct error *error);
void paths_free(struct paths *paths);
