/* Calls of the selected Python functions. Each start and end is written as it happens, and the
 * recorder leaves out those that are too short. */
#pragma once

#include <stdbool.h>

void python_calls_start(bool is_late);
void python_calls_stop(void);
/* Once the interpreter is gone. */
void python_calls_forget(void);
