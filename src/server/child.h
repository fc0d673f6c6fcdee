#pragma once

#include <sys/types.h>

/* As fork, for work that must not hold up the timeline. The child has none of the server's sockets,
 * yields the CPU to it, and ends with it. */
pid_t child_fork(void);
