/* Compiles a program if need be, and runs it on the stand-ins. */
#pragma once

#include "base/buffer.h"
#include "sim/dump.h"

struct sim_request {
    struct chip chip;
    const char *chip_text;
    const char *kernels, *cores; /* each may be NULL */
    int64_t settings[SETTINGS];
};

/* A file of this installation, as in "lib/tutti/sim"; to free. */
char *installed_path(const char *name);

/* `flags` ends in a NULL. */
bool sim_compile(const struct sim_request *request, const char *source, char *const *flags,
                 const char *program, struct error *error);
/* Gives the status of `waitpid`, or -1 with an error. */
int sim_run(const struct sim_request *request, const char *program, char *const *arguments,
            const char *dump_folder, struct error *error);
