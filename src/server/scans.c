#include "server/scans.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "server/child.h"

struct answer_head {
    unsigned status;
    struct error refusal;
    size_t size;
};

static void answer_in_child(int fd, struct request *request, route_function *answer)
{
    cache_set_budget(&request->outline->store->cache, CACHE_BUDGET);
    route_run(answer, request);
    struct answer_head head = {request->status, request->refusal, request->body.count};
    bool is_written = file_write_at(fd, request->body.items, head.size, sizeof head) &&
                      file_write_at(fd, &head, sizeof head, 0);
    _exit(is_written ? EXIT_SUCCESS : EXIT_FAILURE);
}

struct scan *scans_start(struct scans *scans, struct request *request, route_function *answer)
{
    struct scan *scan = scans->slots;
    while (scan < scans->slots + MOST_SCANS && scan->connection)
        scan++;
    if (scan == scans->slots + MOST_SCANS) {
        request_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS, "too many questions are running");
        return NULL;
    }
    int fd = file_create_scratch(0);
    pid_t pid = fd < 0 ? -1 : child_fork();
    if (pid == 0)
        answer_in_child(fd, request, answer);
    if (pid < 0) {
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot start a process: %s",
                       strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    *scan =
        (struct scan){request->connection, .pid = pid, .socket = info->connect_fd, .answer = fd};
    snprintf(scan->name, sizeof scan->name, "%s", request_text(request, "job"));
    MHD_suspend_connection(scan->connection);
    return scan;
}

void scan_read_answer(const struct scan *scan, struct request *request)
{
    struct answer_head head;
    if (scan->is_cancelled) {
        request_refuse(request, MHD_HTTP_CONFLICT, "it was cancelled");
    } else if (scan->exit_status != 0 || !file_read_at(scan->answer, &head, sizeof head, 0) ||
               !file_read_at(scan->answer, buffer_grow(&request->body, head.size), head.size,
                             sizeof head)) {
        request_refuse(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "the answer was cut short: %s",
                       WIFSIGNALED(scan->exit_status) ? strsignal(WTERMSIG(scan->exit_status))
                                                      : "out of memory");
    } else {
        request->status = head.status;
        request->refusal = head.refusal;
    }
}

void scan_release(struct scan *scan)
{
    close(scan->answer);
    *scan = (struct scan){0};
}

static void cancel(struct scan *scan)
{
    scan->is_cancelled = true;
    kill(scan->pid, SIGKILL);
}

void scans_cancel(struct scans *scans, const char *name)
{
    for (struct scan *scan = scans->slots; scan < scans->slots + MOST_SCANS; scan++)
        if (scan->pid && *name && strcmp(scan->name, name) == 0)
            cancel(scan);
}

void scans_watch(const struct scans *scans, struct pollfd watched[MOST_SCANS])
{
    for (size_t i = 0; i < MOST_SCANS; i++) {
        const struct scan *scan = &scans->slots[i];
        watched[i] =
            (struct pollfd){scan->pid && !scan->is_cancelled ? scan->socket : -1, POLLRDHUP};
    }
}

static void wake_if_ended(struct scan *scan, int wait_options)
{
    if (waitpid(scan->pid, &scan->exit_status, wait_options) <= 0)
        return;
    scan->pid = 0;
    MHD_resume_connection(scan->connection);
}

void scans_tend(struct scans *scans, const struct pollfd watched[MOST_SCANS])
{
    for (size_t i = 0; i < MOST_SCANS; i++) {
        struct scan *scan = &scans->slots[i];
        if (scan->pid && watched[i].revents)
            cancel(scan);
        if (scan->pid)
            wake_if_ended(scan, WNOHANG);
    }
}

void scans_end_all(struct scans *scans)
{
    for (struct scan *scan = scans->slots; scan < scans->slots + MOST_SCANS; scan++)
        if (scan->pid) {
            cancel(scan);
            wake_if_ended(scan, 0);
        }
}
