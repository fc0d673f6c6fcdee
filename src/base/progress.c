#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"

enum { BAR_WIDTH = 30, REDRAW_MS = 100 };

static struct {
    const char *what; /* NULL if there is no work, or no terminal */
    int64_t next_draw;
    bool shown;
    struct progress_state *shared;
} bar;

void progress_share(struct progress_state *state)
{
    bar.shared = state;
}

void progress_start(const char *what)
{
    if (bar.shared) {
        *bar.shared = (struct progress_state){0};
        snprintf(bar.shared->what, sizeof bar.shared->what, "%s", what);
        return;
    }
    if (!bar.what)
        bar.next_draw = clock_ns(CLOCK_MONOTONIC) + NS_PER_S;
    bar.what = isatty(STDERR_FILENO) ? what : NULL;
}

void progress_update(uint64_t done, uint64_t total)
{
    if (bar.shared) {
        bar.shared->done = done;
        bar.shared->total = total;
    }
    int64_t now = bar.what ? clock_ns(CLOCK_MONOTONIC) : 0;
    if (!bar.what || now < bar.next_draw)
        return;
    bar.next_draw = now + REDRAW_MS * NS_PER_MS;
    bar.shown = true;
    if (!total) {
        fprintf(stderr, "\r%s %s\x1b[K", bar.what, format_bytes((double)done).text);
        return;
    }
    int percent = (int)MIN(100 * (double)done / (double)total, 99);
    char cells[BAR_WIDTH + 1] = {0};
    memset(cells, '.', BAR_WIDTH);
    memset(cells, '#', (size_t)(percent * BAR_WIDTH / 100));
    fprintf(stderr, "\r%s [%s] %d%%\x1b[K", bar.what, cells, percent);
}

void progress_hide(void)
{
    if (bar.shown)
        fputs("\r\x1b[K", stderr);
    bar.shown = false;
}

void progress_stop(void)
{
    progress_hide();
    bar.what = NULL;
}
