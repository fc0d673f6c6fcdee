/* The GIL is a flag and two condition variables. A thread waits on the first while the flag is
 * set, signals the second when it has set it, and signals the first when it has cleared it. One
 * that was made to let go waits on the second until another has taken over. */
#pragma once

#include "probe/os/calls.h"

#define GIL_SECOND_CONDITION (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t))

extern uintptr_t gil_first_condition; /* 0 while it is not traced */

static inline bool gil_has_condition(word condition)
{
    return UNLIKELY(condition - gil_first_condition <= GIL_SECOND_CONDITION);
}

word gil_wait(word condition, word mutex, word deadline, enum wire_os_function function);
word gil_signal(word condition, enum wire_os_function function);

/* The caller holds it. */
void gil_start(void);
/* Likewise, in a fork. */
void gil_restart(void);
void gil_stop(void);
