#include "server/jobs.h"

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

struct job *jobs_start(struct jobs *jobs, struct request *request, route_function *answer)
{
    struct job *job = jobs->slots;
    while (job < jobs->slots + MOST_JOBS && job->connection)
        job++;
    if (job == jobs->slots + MOST_JOBS) {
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
    *job = (struct job){request->connection, .pid = pid, .socket = info->connect_fd, .answer = fd};
    snprintf(job->name, sizeof job->name, "%s", request_text(request, "job"));
    MHD_suspend_connection(job->connection);
    return job;
}

void job_read_answer(const struct job *job, struct request *request)
{
    struct answer_head head;
    if (job->is_cancelled) {
        request_refuse(request, MHD_HTTP_CONFLICT, "it was cancelled");
    } else if (job->exit_status != 0 || !file_read_at(job->answer, &head, sizeof head, 0) ||
               !file_read_at(job->answer, buffer_grow(&request->body, head.size), head.size,
                             sizeof head)) {
        request_refuse(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "the answer was cut short: %s",
                       WIFSIGNALED(job->exit_status) ? strsignal(WTERMSIG(job->exit_status))
                                                     : "out of memory");
    } else {
        request->status = head.status;
        request->refusal = head.refusal;
    }
}

void job_release(struct job *job)
{
    close(job->answer);
    *job = (struct job){0};
}

static void cancel(struct job *job)
{
    job->is_cancelled = true;
    kill(job->pid, SIGKILL);
}

void jobs_cancel(struct jobs *jobs, const char *name)
{
    for (struct job *job = jobs->slots; job < jobs->slots + MOST_JOBS; job++)
        if (job->pid && *name && strcmp(job->name, name) == 0)
            cancel(job);
}

void jobs_watch(const struct jobs *jobs, struct pollfd watched[MOST_JOBS])
{
    for (size_t i = 0; i < MOST_JOBS; i++) {
        const struct job *job = &jobs->slots[i];
        watched[i] = (struct pollfd){job->pid && !job->is_cancelled ? job->socket : -1, POLLRDHUP};
    }
}

static void wake_if_ended(struct job *job, int wait_options)
{
    if (waitpid(job->pid, &job->exit_status, wait_options) <= 0)
        return;
    job->pid = 0;
    MHD_resume_connection(job->connection);
}

void jobs_tend(struct jobs *jobs, const struct pollfd watched[MOST_JOBS])
{
    for (size_t i = 0; i < MOST_JOBS; i++) {
        struct job *job = &jobs->slots[i];
        if (job->pid && watched[i].revents)
            cancel(job);
        if (job->pid)
            wake_if_ended(job, WNOHANG);
    }
}

void jobs_end_all(struct jobs *jobs)
{
    for (struct job *job = jobs->slots; job < jobs->slots + MOST_JOBS; job++)
        if (job->pid) {
            cancel(job);
            wake_if_ended(job, 0);
        }
}
