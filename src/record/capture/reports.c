#include "record/capture/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "record/capture/cutting.h"
#include "record/capture/session_server.h"
#include "record/capture/switches.h"

/* Samples, switches and wake-ups all come within this time. */
#define SETTLING_TIME (WAKEUP_LATENESS + 20 * NS_PER_MS)
#define PATIENCE_FOR_DEVICES (10 * NS_PER_S)

static bool are_all_numbered(const struct capture *capture)
{
    return capture->options->further_captures;
}

bool reports_choose_stem(struct capture *capture, struct error *error)
{
    const struct record_options *options = capture->intake->recording.options;
    free(capture->reports.stem);
    capture->reports.stem = destination_find_stem(
        options->output, capture->program, are_all_numbered(capture), options->overwrite, error);
    return capture->reports.stem;
}

void reports_add(struct capture *capture, struct window window)
{
    *vec_push(&capture->reports.due) = window;
    switches_mark_edge(capture, window.end);
    switches_store_held_spans(capture);
}

static bool has_settled(const struct capture *capture, const struct window *window, int64_t now)
{
    if (now < window->end + SETTLING_TIME)
        return false;
    map_each (slot, &capture->intake->processes)
        if (process_awaits_work(slot->value, window->start, window->end))
            return now >= window->end + PATIENCE_FOR_DEVICES;
    return true;
}

/* The first name that may be used. No capture is lost for want of one. */
static char *choose_name(struct capture *capture, const struct window *window)
{
    bool overwrite = capture->intake->recording.options->overwrite;
    bool is_numbered =
        are_all_numbered(capture) || window->is_snapshot || capture->reports.has_used_stem;
    capture->reports.has_used_stem |= !is_numbered;
    for (;; is_numbered = true) {
        unsigned number = ++capture->reports.last_number;
        char *path = destination_path(capture->reports.stem, is_numbered ? number : 0);
        if (overwrite || access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

static void end_first(struct capture *capture, const char *path, const char *failure)
{
    struct window *window = capture->reports.due.items;
    if (failure)
        capture_warn(capture, "%s", failure);
    else
        *vec_push(&capture->reports.paths) = xstrdup(path);
    capture->reports.has_failed |= failure != NULL;
    session_server_reply(capture, window->client, failure, path);
    window_free(window);
    vec_remove_first(&capture->reports.due, 1);
}

static void write_first(struct capture *capture)
{
    struct window *window = capture->reports.due.items;
    char *path = window->output ? NULL : choose_name(capture, window);
    capture->reports.begun++;
    int ends[2] = {-1, -1};
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        struct cutting_outcome outcome = {0};
        session_server_close(capture->server);
        close(capture->intake->mailbox.fd);
        cutting_write(capture, window, path, &outcome);
        _exit(write(ends[1], &outcome, sizeof outcome) != sizeof outcome);
    }
    struct error error;
    error_set(&error, "cannot start to write a report: %s", strerror(errno));
    free(path);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        end_first(capture, NULL, error.message);
        return;
    }
    capture->reports.pid = pid;
    capture->reports.pipe = ends[0];
    if (capture->program)
        intake_wake_on(capture->intake, ends[0]);
}

static void collect_writer(struct capture *capture, int patience_ms)
{
    struct cutting_outcome outcome;
    if (!capture->reports.pid ||
        poll(&(struct pollfd){capture->reports.pipe, POLLIN}, 1, patience_ms) <= 0)
        return;
    size_t got = 0;
    for (ssize_t size;
         (size = read(capture->reports.pipe, (char *)&outcome + got, sizeof outcome - got)) > 0;)
        got += (size_t)size;
    close(capture->reports.pipe);
    waitpid(capture->reports.pid, NULL, 0); /* unless the recorder's loop has */
    capture->reports.pid = 0;
    if (got < sizeof outcome)
        end_first(capture, NULL, "the process that was writing a report was killed");
    else
        end_first(capture, outcome.path, outcome.has_failed ? outcome.error.message : NULL);
}

static void end_program_if_done(struct capture *capture)
{
    const struct capture_options *options = capture->options;
    bool is_done = options->keep_last ? capture->reports.begun > options->further_captures
                                      : capture->captures_ended > options->further_captures;
    if (options->kill_signal && is_done && capture->program && !capture->reports.has_killed &&
        capture->reports.due.count <= capture_is_writing(capture)) {
        capture->reports.has_killed = true;
        kill(capture->program, options->kill_signal);
    }
}

void reports_advance(struct capture *capture, int64_t now)
{
    collect_writer(capture, 0);
    bool is_ending = !capture->program && capture->intake->signals.was_asked_to_end;
    if (!capture->reports.pid && capture->reports.due.count && !is_ending &&
        has_settled(capture, capture->reports.due.items, now))
        write_first(capture);
    end_program_if_done(capture);
}

static void give_up(struct capture *capture)
{
    capture_warn(capture, "interrupted; reports not written: %zu", capture->reports.due.count);
    vec_each (window, &capture->reports.due) {
        session_server_reply(capture, window->client, "the recording was interrupted", NULL);
        window_free(window);
    }
    capture->reports.due.count = 0;
    capture->reports.has_failed = true;
}

void reports_finish(struct capture *capture)
{
    enum { MANY = 20 };
    struct signals *signals = &capture->intake->signals;
    signals_pass_on(signals, 0);
    if (capture->reports.due.count >= MANY)
        capture_say(capture, "%zu reports are still to be written; Ctrl-C gives them up",
                    capture->reports.due.count);
    while (capture->reports.due.count) {
        if (!capture->reports.pid)
            write_first(capture);
        collect_writer(capture, -1);
        if (capture->reports.due.count && signals_pass_on(signals, 0))
            give_up(capture);
    }
}
