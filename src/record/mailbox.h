/* The socket that probes send their segments to. Other users cannot reach it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/view.h"
#include "wire/segment.h"

struct mailbox {
    int fd;
    char *folder, *path;
    int side_fd; /* of a second socket, if there is a `side_path` */
    char *side_path, *probe_link, *enclosure; /* or NULL */
};

struct letter {
    struct wire_message message;
    pid_t pid; /* as the kernel vouches */
    struct wire_segment *segment; /* mapped, for a hello; NULL if that failed, with `failure` */
    size_t segment_size;
    int failure;
};

bool mailbox_open(struct mailbox *mailbox, struct error *error);
/* Adds the socket for WIRE_PYTHON_MODULE. */
bool mailbox_open_side(struct mailbox *mailbox, struct error *error);
/* Safe to call twice, and from another process. */
void mailbox_remove_files(const struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);

/* A name for the probe that LD_PRELOAD can hold: without spaces, colons or commas. */
const char *mailbox_name_probe(struct mailbox *mailbox, const char *probe);

/* Writes one file for the probes, at the socket's path with that suffix. */
bool mailbox_enclose(struct mailbox *mailbox, const char *suffix, struct view bytes,
                     struct error *error);

/* False if none is waiting. */
bool mailbox_receive(int socket, struct letter *letter);
