#include "record/capture/session_server.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "record/capture/sessions.h"

enum { MOST_CLIENTS = 64, NAMES_TRIED = 100 };

struct session_server {
    int fd;
    char name[SESSION_NAME_LIMIT + 1];
    pid_t program;
    VEC(int) clients; /* whose requests have yet to come */
};

static bool listen_as(struct session_server *server)
{
    struct sockaddr_un address;
    socklen_t size = session_address(server->name, &address);
    return bind(server->fd, (struct sockaddr *)&address, size) == 0 &&
           listen(server->fd, MOST_CLIENTS) == 0;
}

struct session_server *session_server_open(const char *name, pid_t program, struct error *error)
{
    struct session_server *server = NEW(struct session_server);
    server->program = program;
    server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Containers may share their sockets' names, but not their pids. */
    for (int attempt = 1; server->fd >= 0 && attempt <= (name ? 1 : NAMES_TRIED); attempt++) {
        if (name)
            snprintf(server->name, sizeof server->name, "%s", name);
        else
            snprintf(server->name, sizeof server->name,
                     attempt > 1 ? "profile-%d-%d" : "profile-%d", (int)program, attempt);
        if (listen_as(server))
            return server;
    }
    if (errno == EADDRINUSE)
        error_set(error, "there is a session '%s' already", server->name);
    else
        error_set(error, "cannot open the session's socket: %s", strerror(errno));
    session_server_close(server);
    return NULL;
}

void session_server_begin(struct capture *capture)
{
    if (capture->server)
        intake_wake_on(capture->intake, capture->server->fd);
}

const char *session_server_name(const struct session_server *server)
{
    return server ? server->name : NULL;
}

static void list_reports(const struct capture *capture, struct session_reply *reply)
{
    char *at = reply->paths, *end = reply->paths + sizeof reply->paths - 1;
    reply->report_count = (int64_t)capture->reports.paths.count;
    for (size_t i = capture->reports.paths.count; i--;) {
        const char *path = capture->reports.paths.items[i];
        if (strlen(path) >= (size_t)(end - at))
            break;
        at = stpcpy(at, path) + 1;
    }
}

void session_server_reply(const struct capture *capture, int client, const char *failure,
                          const char *path)
{
    if (!client)
        return;
    const struct catalog *catalog = &capture->intake->recording.model->store->catalog;
    struct session_reply *reply = NEW(struct session_reply);
    reply->magic = SESSION_MAGIC;
    reply->pid = capture->server->program;
    reply->has_failed = failure;
    reply->is_capturing = capture->is_open || capture->plan.opening == WIRE_OPENS_SOON;
    reply->keeps_window = capture->options->keep_last;
    reply->is_writing = capture->reports.due.count;
    reply->status = status_of(capture);
    reply->elapsed = capture->intake->horizon;
    error_set(&reply->error, "%s", failure ? failure : "");
    snprintf(reply->name, sizeof reply->name, "%s", capture->server->name);
    snprintf(reply->command, sizeof reply->command, "%s", catalog_meta(catalog, "command"));
    snprintf(reply->path, sizeof reply->path, "%s", path ? path : "");
    list_reports(capture, reply);
    send(client, reply, sizeof *reply, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(client);
    free(reply);
}

static void obey(struct capture *capture, int client, struct session_request *request)
{
    struct error error;
    bool is_start = request->action == SESSION_START, obeyed = true;
    request->output[sizeof request->output - 1] = '\0';
    if (request->action == SESSION_STOP) {
        obeyed = capture_stop(capture, client, &error);
    } else if (is_start || request->action == SESSION_SNAPSHOT) {
        struct window window = {
            .reason = xstrdup(is_start ? "`tutti start`" : "`tutti snapshot`"),
            .output = *request->output ? xstrdup(request->output) : NULL,
            .client = is_start ? 0 : client,
        };
        obeyed = is_start ? capture_start(capture, window, request->limits, &error)
                          : capture_snapshot(capture, window, &error);
    }
    if (!obeyed || (request->action != SESSION_STOP && request->action != SESSION_SNAPSHOT))
        session_server_reply(capture, client, obeyed ? NULL : error.message, NULL);
}

/* False if the request has yet to come. */
static bool hear(struct capture *capture, int client)
{
    struct session_request request;
    ssize_t size = recv(client, &request, sizeof request, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return false;
    epoll_ctl(capture->intake->epoll, EPOLL_CTL_DEL, client, NULL);
    if (size == sizeof request && request.magic == SESSION_MAGIC)
        obey(capture, client, &request);
    else
        close(client);
    return true;
}

void session_server_answer(struct capture *capture)
{
    struct session_server *server = capture->server;
    if (!server)
        return;
    /* An accept that finds nobody still makes a socket, and this runs in every pass. */
    bool has_callers = poll(&(struct pollfd){server->fd, POLLIN, 0}, 1, 0) > 0;
    for (int client;
         has_callers && (client = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (session_peer_is_owner(client) && server->clients.count < MOST_CLIENTS)
            intake_wake_on(capture->intake, *vec_push(&server->clients) = client);
        else
            close(client);
    }
    size_t kept = 0;
    for (size_t i = 0; i < server->clients.count; i++)
        if (!hear(capture, server->clients.items[i]))
            server->clients.items[kept++] = server->clients.items[i];
    server->clients.count = kept;
}

void session_server_close(struct session_server *server)
{
    if (!server)
        return;
    vec_each (client, &server->clients)
        close(*client);
    if (server->fd >= 0)
        close(server->fd);
    vec_free(&server->clients);
    free(server);
}
