/* Where a report goes. An existing file is replaced only on request, and only once the new one
 * is certain to be written. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct destination {
    char *path;
    char *staged_path; /* where the file is until destination_commit, if it replaces another */
};

/* False if the pattern is malformed or names an unset variable. */
bool destination_check_pattern(const char *pattern, struct error *error);

/* Expands %p, %h, %r, %n, %q{VARIABLE} and %%, adds ".tutti" if it is missing, and creates the
 * file. Gives its descriptor, or -1. */
int destination_create(struct destination *destination, const char *pattern, pid_t pid,
                       bool overwrite, struct error *error);
/* For reports that are written later: their path without ".tutti", to free. NULL if the first of
 * them could not be written. */
char *destination_find_stem(const char *pattern, pid_t pid, bool is_numbered, bool overwrite,
                            struct error *error);
char *destination_stem(const char *path);
/* STEM.NUMBER.tutti, or with 0 STEM.tutti. To free. */
char *destination_path(const char *stem, unsigned number);
/* Of recordings whose reports will have that stem. */
size_t destination_count_spools(const char *stem);

bool destination_commit(struct destination *destination, struct error *error);
/* Removes the new file. */
void destination_abandon(struct destination *destination);
