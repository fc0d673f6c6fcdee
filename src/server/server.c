#include "server/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/text.h"
#include "server/page.h"

#define JSON_TYPE "application/json"
#define HTML_TYPE "text/html; charset=utf-8"

enum { MEMORY_PER_CONNECTION = 256 * 1024, MOST_CONNECTIONS = 256, IDLE_SECONDS = 120 };

static void list_reports(const struct shelf *shelf, struct buffer *out)
{
    static const char *const states[] = {"waiting", "importing", "ready", "failed"};
    struct buffer text = {0};
    json_open(out, NULL, '{');
    json_open(out, "reports", '[');
    vec_each (report, &shelf->reports) {
        struct progress_state progress = report->news->progress;
        progress.what[sizeof progress.what - 1] = '\0';
        json_open(out, NULL, '{');
        text.count = 0;
        text_add_repaired(&text, report->path);
        json_add_text(out, "path", buffer_text(&text));
        json_add_text(out, "state", states[report->state]);
        json_add_text(out, "step", progress.what);
        json_add_real(out, "done", (double)progress.done);
        json_add_real(out, "total", (double)progress.total);
        text.count = 0;
        text_add_repaired(&text,
                          report->state == REPORT_FAILED ? report->news->failure.message : "");
        json_add_text(out, "failure", buffer_text(&text));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    vec_free(&text);
}

static const struct outline *choose_report(struct shelf *shelf, struct request *request,
                                           const char *parameter)
{
    const struct shelved_report *report =
        &shelf->reports
             .items[request_int_if_given(request, parameter, 0, (int64_t)shelf->reports.count - 1)];
    if (report->state == REPORT_FAILED)
        request_refuse(request, MHD_HTTP_CONFLICT, "%s", report->news->failure.message);
    else if (report->state != REPORT_READY)
        request_refuse(request, MHD_HTTP_CONFLICT, "the report is still being imported");
    shelf_prefer(shelf, report);
    return report->outline;
}

/* Gives the scan, if it has started one. */
static struct scan *answer_api(struct server *server, struct request *request, const char *name)
{
    const struct api_route *route = route_named(name);
    if (strcmp(name, "reports") == 0) {
        list_reports(&server->shelf, &request->body);
    } else if (strcmp(name, "cancel") == 0) {
        scans_cancel(&server->scans, request_text(request, "job"));
        buffer_add_text(&request->body, "{}");
    } else if (!route) {
        if (!live_answer(&server->live, &server->shelf, request, name))
            request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no route '%s'", name);
    } else if (!server->shelf.reports.count) {
        request_refuse(request, MHD_HTTP_CONFLICT, "no report is open");
    } else {
        if (request_has(request, "baseline"))
            request->baseline = choose_report(&server->shelf, request, "baseline");
        request->outline = choose_report(&server->shelf, request, "report");
        if (request_is_good(request) && route->may_scan)
            return scans_start(&server->scans, request, route->answer);
        if (request_is_good(request))
            route_run(route->answer, request);
    }
    return NULL;
}

/* Only the end of a path counts, so a proxy may pass its prefix on or not. */
static const char *api_name(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && name - path >= 4 && strncmp(name - 4, "/api", 4) == 0 && name[1] ? name + 1
                                                                                    : NULL;
}

static enum MHD_Result exchange_ticket(struct server *server, struct request *request)
{
    access_take_ticket(&server->access, request);
    if (request_is_good(request))
        buffer_format(&request->body,
                      "<!doctype html><meta http-equiv=refresh content=\"0;url=?token=%s\">",
                      server->access.token);
    return request_reply(request, HTML_TYPE);
}

static enum MHD_Result answer(struct server *server, struct request *request, const char *path,
                              void **scan)
{
    const char *name = api_name(path);
    access_check_host(&server->access, request);
    if (request_is_good(request) && strcmp(path, "/") == 0 && request_has(request, "ticket"))
        return exchange_ticket(server, request);
    access_check_token(&server->access, request);
    if (name) {
        if (request_is_good(request) && (*scan = answer_api(server, request, name)))
            return MHD_YES;
        return request_reply(request, JSON_TYPE);
    }
    if (*path != '/' || path[strlen(path) - 1] != '/')
        request_refuse(request, MHD_HTTP_NOT_FOUND,
                       "there is nothing here; the page's path ends in a slash");
    if (request_is_good(request))
        buffer_add(&request->body, page_html().at, page_html().size);
    return request_reply(request, HTML_TYPE);
}

/* Called for the headers, for each piece of a body, at its end, and again when a scan has ended. A
 * reply to the first call would close the connection. `*state` is the server after that call. */
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version;
    (void)upload;
    struct request request = {connection, .status = MHD_HTTP_OK};
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        request_refuse(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served");
        return request_reply(&request, JSON_TYPE);
    }
    if (!*state || *upload_size) {
        *state = server;
        *upload_size = 0;
        return MHD_YES;
    }
    if (*state == server)
        return answer(server, &request, path, state);
    scan_read_answer(*state, &request);
    return request_reply(&request, JSON_TYPE);
}

static void end_request(void *server, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    (void)reason;
    if (*state && *state != server)
        scan_release(*state);
    *state = NULL;
}

bool server_start(struct server *server, int listener, struct error *error)
{
    sigset_t handled;
    sigemptyset(&handled);
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (numbers[i] != SIGHUP || action.sa_handler != SIG_IGN) /* under nohup it stays so */
            sigaddset(&handled, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &handled, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    server->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, end_request, server,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MEMORY_PER_CONNECTION,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return (server->daemon && server->signals >= 0) ||
           fail(error, "cannot start the server: %s", strerror(errno));
}

void server_step(struct server *server, int timeout_ms)
{
    struct pollfd watched[MOST_SCANS + 2];
    scans_watch(&server->scans, watched);
    watched[MOST_SCANS] = (struct pollfd){server->signals, POLLIN};
    watched[MOST_SCANS + 1] = (struct pollfd){
        MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN};
    MHD_UNSIGNED_LONG_LONG due_ms;
    if (MHD_get_timeout(server->daemon, &due_ms) == MHD_YES)
        timeout_ms = (int)MIN(due_ms, timeout_ms < 0 ? INT32_MAX : (unsigned)timeout_ms);
    poll(watched, COUNT_OF(watched), timeout_ms);

    struct signalfd_siginfo received;
    while (read(server->signals, &received, sizeof received) == sizeof received)
        server->is_stopped |= received.ssi_signo != SIGCHLD;
    if (server->is_stopped)
        return;
    shelf_tend(&server->shelf);
    scans_tend(&server->scans, watched);
    MHD_run(server->daemon);
}

void server_stop(struct server *server)
{
    scans_end_all(&server->scans);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->signals > 0)
        close(server->signals);
    live_free(&server->live);
    shelf_close(&server->shelf);
    access_free(&server->access);
}
