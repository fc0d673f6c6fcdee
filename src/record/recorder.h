/* Runs a program under the probe and writes its report. */
#pragma once

#include <sys/wait.h>

#include "base/error.h"

struct record_options {
    char *const *program; /* and its arguments */
    const char *output; /* a pattern: see destination.h */
    bool overwrite;
    unsigned sources; /* a bit for each wire_source */
    bool drop_when_full;
    int64_t linger; /* how long to wait for children that outlive the program */
    const char *environment; /* the variables to store: NULL, "all", or names between commas */
    void (*warn)(const char *message); /* for what cannot wait until the end */
};

struct record_result {
    char *path; /* to free */
    int wait_status;
    int write_failure; /* the errno that cut the recording short, or 0 */
};

/* False only if the program was not started; then no file is left or changed. */
bool record_program(const struct record_options *options, struct record_result *result,
                    struct error *error);

static inline int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
