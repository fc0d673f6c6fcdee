/* Writing a report that is made from other files. */
#pragma once

#include "cli/options.h"
#include "merge/folder.h"

struct report_maker {
    const struct paths *inputs; /* none of which may be replaced */
    /* Fills an empty file that lies at `path`. */
    bool (*write)(void *context, int fd, const char *path, struct error *error);
    void *context;
};

/* The output is --output, or else is called `name`. Gives the report, or else NULL and a status. */
struct store *new_report_write(const struct arguments *arguments, const char *name,
                               const struct report_maker *maker, int *status);
