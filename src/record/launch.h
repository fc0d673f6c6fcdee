/* Starting the program. It is forked first and held, so that its pid can name the report and any
 * failure still comes before it runs. */
#pragma once

#include <limits.h>

#include "record/console.h"
#include "record/signals.h"
#include "wire/environment.h"

struct launch {
    char path[PATH_MAX];
    const char *folder; /* to run in; may be NULL */
    struct console *console; /* that takes its output; may be NULL */
    pid_t pid;
    int channel; /* to the held child */
};

/* The probe of this installation that can trace those sources, as a path to free; or NULL. */
char *launch_find_probe(unsigned sources, struct error *error);
bool launch_find_program(struct launch *launch, const char *name, struct error *error);
/* Our own environment with those variables, in one block to free. It may unset ours. */
char **launch_environment(const struct wire_environment *variables);

bool launch_fork(struct launch *launch, char *const *arguments,
                 const struct wire_environment *variables, const struct signals *signals,
                 struct error *error);
/* Lets the program run. If it cannot, its process is gone when this returns. */
bool launch_release(struct launch *launch, struct error *error);
void launch_cancel(struct launch *launch);

/* Becomes the program, with no probe. It returns only if that fails. */
void launch_in_place(const struct launch *launch, char *const *arguments, struct error *error);
