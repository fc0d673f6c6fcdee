/* Which of the kernel's threads a Python thread is. */
#pragma once

#include <sys/types.h>

#include "wire/python_objects.h"

/* A zeroed one is not known yet. */
struct thread_id {
    uint64_t stated[2]; /* by Python, and by the C library */
    int64_t tid; /* as we number it; 0 if there is no such thread */
};

/* Reads it anew, since Python reuses the memory of a thread that has ended. */
bool thread_id_read(struct thread_id *id, const struct python_memory *memory, pid_t pid,
                    uint64_t thread);
