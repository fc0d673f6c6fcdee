/* Another process's memory, read while it runs. A reading mostly needs the blocks that the last
 * one of its kind did, so these come in one system call, and thus from nearly one moment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/vec.h"

enum { REMOTE_BLOCK_SIZE = 1024, REMOTE_SLOT_COUNT = 1024 };

/* The blocks that a reading used, in order. */
struct footprint {
    uint64_t *items;
    size_t count, capacity;
};

struct remote {
    pid_t pid;
    struct footprint *footprint, used;
    uint64_t reading; /* counts them; slots of an earlier one are empty */
    struct remote_slot {
        uint64_t address, reading;
        bool is_used;
    } slots[REMOTE_SLOT_COUNT];
    char blocks[REMOTE_SLOT_COUNT][REMOTE_BLOCK_SIZE];
};

/* Fetches the footprint's blocks. */
void remote_begin(struct remote *remote, pid_t pid, struct footprint *footprint);
/* Makes the footprint that of the present reading. */
void remote_keep_footprint(struct remote *remote);
/* In the form that a python_memory takes. */
bool remote_read(void *remote, uint64_t address, void *out, size_t size);

bool remote_read_directly(pid_t pid, uint64_t address, void *out, size_t size);

/* A few bytes to look at, to see whether they have changed. */
struct peek {
    uint64_t address, size, hash;
};

enum { PEEK_LIMIT = 2048 };

/* Of the bytes as the present reading has them. */
struct peek remote_note(struct remote *remote, uint64_t address, size_t size);
/* Sets the size of each that has changed to 0. It ends the present reading. */
void remote_peek(struct remote *remote, pid_t pid, struct peek *const *peeks, size_t count);
