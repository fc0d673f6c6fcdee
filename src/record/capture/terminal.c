#include "record/capture/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "record/capture/status.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

struct terminal {
    int keys; /* -1 if none are read */
    struct termios modes; /* as they were */
    _Atomic bool is_listening;
    bool has_line;
    _Atomic int rows; /* of the screen when its last one was set aside; 0 before that */
    struct buffer shown;
    struct sigaction on_suspension; /* as it was */
};

/* For Ctrl-Z, which must leave the shell its whole screen and its modes. */
static struct borrower {
    struct terminal *terminal;
    pid_t pid;
} borrower;

/* A terminal that is not our controlling one has no foreground to respect. */
static bool is_in_foreground(int fd)
{
    pid_t group = tcgetpgrp(fd);
    return isatty(fd) && (group <= 0 || group == getpgrp());
}

/* Whenever the job has come to the foreground. */
static void listen_for_keys(struct terminal *terminal)
{
    if (terminal->is_listening || tcgetattr(terminal->keys, &terminal->modes) != 0)
        return;
    struct termios modes = terminal->modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    terminal->is_listening = true;
    tcsetattr(terminal->keys, TCSANOW, &modes);
}

/* Safe in a signal handler. */
static void give_back(struct terminal *terminal)
{
    static const char erase_line[] = SAVE_CURSOR "\033[r\033[9999;1H\033[K" RESTORE_CURSOR;
    if (terminal->rows && write(STDERR_FILENO, erase_line, strlen(erase_line)) > 0)
        terminal->rows = 0;
    if (terminal->is_listening && is_in_foreground(terminal->keys))
        tcsetattr(terminal->keys, TCSANOW, &terminal->modes);
    terminal->is_listening = false;
}

static void suspend(int number)
{
    int saved = errno;
    if (getpid() == borrower.pid)
        give_back(borrower.terminal);
    struct sigaction ours;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    sigset_t this_one;
    sigemptyset(&this_one);
    sigaddset(&this_one, number);
    pthread_sigmask(SIG_UNBLOCK, &this_one, NULL);
    raise(number);
    sigaction(number, &ours, NULL);
    errno = saved;
}

static void heed_suspension(struct terminal *terminal)
{
    borrower = (struct borrower){terminal, getpid()};
    sigaction(SIGTSTP, NULL, &terminal->on_suspension);
    if (terminal->on_suspension.sa_handler == SIG_DFL)
        sigaction(SIGTSTP, &(struct sigaction){.sa_handler = suspend, .sa_flags = SA_RESTART},
                  NULL);
}

struct terminal *terminal_open(struct capture *capture)
{
    const struct capture_options *options = capture->options;
    const char *kind = getenv("TERM");
    if (!capture_is_selective(options))
        return NULL;
    struct terminal *terminal = NEW(struct terminal);
    terminal->keys = -1;
    terminal->has_line = options->say && isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0;
    if (options->start == START_BY_HOTKEY)
        terminal->keys = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    heed_suspension(terminal);
    return terminal;
}

bool terminal_take_key(struct terminal *terminal)
{
    char burst[256]; /* one key may send many bytes */
    if (!terminal || terminal->keys < 0 || !is_in_foreground(terminal->keys))
        return false;
    listen_for_keys(terminal);
    return poll(&(struct pollfd){terminal->keys, POLLIN}, 1, 0) > 0 &&
           read(terminal->keys, burst, sizeof burst) > 0;
}

/* The rest of the screen scrolls above the line, so the program's output does not mix with it. */
static void draw_line(struct terminal *terminal, const char *text, struct winsize size)
{
    struct buffer out = {0};
    if (size.ws_row != terminal->rows)
        buffer_format(&out, "\033D" SAVE_CURSOR "\033[1;%dr" RESTORE_CURSOR "\033[A",
                      size.ws_row - 1);
    terminal->rows = size.ws_row;
    buffer_format(&out, SAVE_CURSOR "\033[%d;1H\033[0;7m tutti: ", size.ws_row);
    text_add_clipped(&out, text, size.ws_col - sizeof " tutti:  ");
    buffer_add_text(&out, " \033[0m\033[K" RESTORE_CURSOR);
    fwrite(out.items, 1, out.count, stderr);
    vec_free(&out);
}

void terminal_show(struct terminal *terminal, const struct capture *capture)
{
    enum { FEWEST_ROWS = 4, FEWEST_COLUMNS = 20 };
    if (!terminal)
        return;
    struct winsize size = {0};
    bool has_line = terminal->has_line && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 &&
                    size.ws_row >= FEWEST_ROWS && size.ws_col >= FEWEST_COLUMNS;
    struct collection_status status = status_of(capture);
    struct buffer text = {0};
    buffer_format(&text, "%s%s", collection_state_name(status.state), *status.detail ? " " : "");
    text_add_terminal(&text, status.detail);
    if (has_line && status.is_compiling)
        buffer_add_text(&text, " · compiling pipelines");
    if (has_line && capture->reports.due.count)
        buffer_add_text(&text, " · writing a report");

    bool is_news = strcmp(buffer_text(&text), buffer_text(&terminal->shown)) != 0;
    if (has_line && (is_news || size.ws_row != terminal->rows) && is_in_foreground(STDERR_FILENO))
        draw_line(terminal, text.items, size);
    else if (!has_line && is_news && status.state != COLLECTION_INITIALISING)
        capture_say(capture, "%s", text.items);
    vec_free(&terminal->shown);
    terminal->shown = text;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return;
    give_back(terminal);
    sigaction(SIGTSTP, &terminal->on_suspension, NULL);
    if (terminal->keys >= 0)
        close(terminal->keys);
    vec_free(&terminal->shown);
    free(terminal);
}
