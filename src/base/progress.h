/* A progress bar on standard error, for work that takes over a second, on a terminal only. */
#pragma once

#include <stdint.h>

/* How far the work has come, for another process to show. */
struct progress_state {
    char what[32];
    uint64_t done, total;
};

/* From now on progress goes there, and not to the terminal. */
void progress_share(struct progress_state *state);

/* `what` must last until the next start or stop. The second counts from the first start. */
void progress_start(const char *what);
/* Cheap enough for every block. A total of 0 means that it is not known, and `done` is in bytes. */
void progress_update(uint64_t done, uint64_t total);
/* Takes the bar off the screen, to make way for other output. The next update brings it back. */
void progress_hide(void);
void progress_stop(void);
