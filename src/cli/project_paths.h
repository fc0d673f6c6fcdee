/* Makes the paths in a project file's values relative to the file. */
#pragma once

#include "cli/options.h"

/* What goes before a path that is relative to the file: nothing, or a folder and a slash. */
char *project_folder_of(const char *path, struct arena *arena);

/* The option's value as it would be given from the current folder, to free. */
char *project_rebase(const struct option *option, const char *value, const char *folder);
