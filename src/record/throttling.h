/* The time for which a CPU quota has stopped the recorder's cgroup, which is the program's too. */
#pragma once

#include <stdint.h>

/* In nanoseconds since the cgroup was made; 0 if it is not known. */
int64_t throttling_so_far(void);
