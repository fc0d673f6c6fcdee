/* The socket that probes send their segments to. Other users cannot reach it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/segment.h"

struct mailbox {
    int fd;
    char *folder, *path;
    char *probe_link; /* or NULL */
};

struct letter {
    struct wire_message message;
    pid_t pid; /* as the kernel vouches */
    struct wire_segment *segment; /* mapped, for a hello; NULL if that failed, with `failure` */
    size_t segment_size;
    int failure;
};

bool mailbox_open(struct mailbox *mailbox, struct error *error);
/* Safe to call twice, and from another process. */
void mailbox_remove_files(const struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);

/* A name for the probe that LD_PRELOAD can hold: without spaces, colons or commas. */
const char *mailbox_name_probe(struct mailbox *mailbox, const char *probe);

/* False if none is waiting. */
bool mailbox_receive(struct mailbox *mailbox, struct letter *letter);
