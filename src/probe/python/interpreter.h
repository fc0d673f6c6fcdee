/* Finds the program's Python, and enters it before it runs any of the program's code. */
#pragma once

/* For a probe that was loaded into a running interpreter. Both need the GIL. */
void python_join(void);
void python_leave(void);
