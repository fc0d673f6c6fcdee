/* A progress bar on standard error, for work that takes over a second, on a terminal only. */
#pragma once

#include <stdint.h>

/* `what` must last until the next start or stop. The second counts from the first start. */
void progress_start(const char *what);
/* Cheap enough for every block. A total of 0 means that it is not known, and `done` is in bytes. */
void progress_update(uint64_t done, uint64_t total);
/* Takes the bar off the screen, to make way for other output. The next update brings it back. */
void progress_hide(void);
void progress_stop(void);
