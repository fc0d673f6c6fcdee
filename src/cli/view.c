#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/browser.h"
#include "cli/console.h"
#include "cli/kernel_classes.h"
#include "server/listener.h"
#include "server/server.h"

/* A file that is no trace is refused within this time, and needs no browser to say so. */
#define TIME_TO_FAIL (200 * NS_PER_MS)

static void tell(const struct shelved_report *report)
{
    if (report->state == REPORT_FAILED) {
        failed(&report->news->failure);
        return;
    }
    const struct store *store = report->outline->store;
    if (!report->outline->event_count)
        say("note: %s holds no events", report->path);
    say_diagnostics(&store->catalog, store->was_imported ? SEVERITY_WARNING : SEVERITY_LOSS);
}

static bool read_port(const struct arguments *arguments, int *port, struct error *error)
{
    const char *text = arguments->values[OPTION_PORT];
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : PORT_USUAL_OR_FREE;
    *port = (int)value;
    return !text || (end != text && !*end && value >= 0 && value <= UINT16_MAX) ||
           fail(error, "--port takes a number from 0 to 65535, not '%s'", text);
}

static bool has_failed(const struct shelf *shelf)
{
    vec_each (report, &shelf->reports)
        if (report->state == REPORT_FAILED)
            return true;
    return false;
}

static bool open_reports(struct server *server, const struct arguments *arguments)
{
    shelf_open(&server->shelf, arguments->operands.items, arguments->operands.count);
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + TIME_TO_FAIL, left;
    while (!has_failed(&server->shelf) && !server->is_stopped && shelf_tend(&server->shelf) &&
           (left = deadline - clock_ns(CLOCK_MONOTONIC)) > 0)
        server_step(server, (int)(left / NS_PER_MS) + 1);
    return !has_failed(&server->shelf);
}

static void announce(struct server *server, const struct arguments *arguments,
                     const struct listener *listener, const char *host)
{
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, sizeof machine - 1);
    host = listener->is_everywhere ? "127.0.0.1" : host;
    access_allow_host(&server->access, host);
    if (!listener->is_loopback)
        access_allow_host(&server->access, machine);
    char *page =
        xformat(strchr(host, ':') ? "http://[%s]:%d/" : "http://%s:%d/", host, listener->port);
    printf("%s?token=%s\n", page, server->access.token);
    fflush(stdout);

    char *first_visit = xformat("%s?ticket=%s", page, server->access.ticket);
    bool is_opened = !arguments_flag(arguments, OPTION_NO_OPEN) && browser_open(first_visit);
    if (!listener->is_loopback)
        say("warning: other machines can reach this server, and its traffic is not encrypted");
    else if (!is_opened && getenv("SSH_CONNECTION"))
        say("from your own machine, first run: ssh -N -L %d:%s:%d %s", listener->port, host,
            listener->port, machine);
    say("%s Ctrl-C stops the server.", is_opened ? "opening a browser." : "open that address.");
    free(first_visit);
    free(page);
}

static int run_view(struct arguments *arguments)
{
    struct error error;
    int port;
    if (!read_port(arguments, &port, &error) || !kernel_classes_read(arguments, &error))
        return wrong_call(&error);
    if (!arguments->operands.count && !arguments_flag(arguments, OPTION_SESSIONS) &&
        (arguments->values[OPTION_SESSIONS] || !live_has_recordings())) {
        error_set(&error, "view needs a report or a trace, or a running recording");
        return wrong_call(&error);
    }
    const char *host =
        arguments->values[OPTION_HOST] ? arguments->values[OPTION_HOST] : "127.0.0.1";
    struct server server = {.shelf.tell = tell};
    struct listener listener;
    int status = EXIT_SUCCESS;
    if (!access_init(&server.access, &error) || !listener_open(&listener, host, port, &error) ||
        !server_start(&server, listener.fd, &error)) {
        status = failed(&error);
    } else if (!open_reports(&server, arguments)) {
        status = EXIT_FAILURE;
    } else {
        char *allowed = arguments->values[OPTION_ALLOW_HOST];
        /* An address that may be passed to colleagues gives no orders, unless that is asked for. */
        server.live.is_enabled =
            arguments->values[OPTION_SESSIONS]
                ? arguments_flag(arguments, OPTION_SESSIONS)
                : !arguments->operands.count || (listener.is_loopback && !allowed);
        for (const char *name; (name = list_next(&allowed));)
            access_allow_host(&server.access, name);
        announce(&server, arguments, &listener, host);
        while (!server.is_stopped)
            server_step(&server, -1);
    }
    server_stop(&server);
    return status;
}

const struct command view_command = {
    .id = COMMAND_VIEW,
    .name = "view",
    .operands = "[FILE...]",
    .summary = "Show reports and traces on a timeline, in a browser",
    .examples = "  tutti view report1.tutti\n"
                "  tutti view before.json.gz after.json.gz\n"
                "  tutti view --no-open --port 7700 report1.tutti    # then use ssh -L\n",
    .run = run_view,
};
