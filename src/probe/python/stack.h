/* The calling thread's Python frames, to go with one of its native stacks. They cannot change
 * while it is in a native call, so this needs no GIL. */
#pragma once

#include "probe/writer.h"

/* Writes nothing unless they are wanted, and the thread runs Python. */
void python_stack_write(struct writer *writer);

/* At the start, and in a fork. */
void python_stacks_restart(void);
/* Waits for the threads that are reading. An interpreter that ends frees the frames of those that
 * still run. */
void python_stacks_stop(void);
