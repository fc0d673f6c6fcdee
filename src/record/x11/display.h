/* The X server that a process uses, which under xvfb-run is not the recorder's. */
#pragma once

#include <sys/types.h>

#include "record/x11/library.h"

struct display {
    char *name; /* NULL if it has none */
    char *authority; /* the file with its key; NULL where that is ours */
};

/* From the variables that the process started with, or else from ours. */
struct display display_of(pid_t pid);
void display_free(struct display *display);

/* Whether they are one server, whichever screens they name. */
bool display_is_same(const struct display *a, const struct display *b);
/* It may block for as long as the server does. */
xcb_connection_t *display_connect(const struct display *display, struct error *error);
