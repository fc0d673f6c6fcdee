/* The commands that give orders to a recording in another shell. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/console.h"
#include "record/capture/sessions.h"

enum { PATIENCE_MS = 2000 };

/* Without a name, the only one. A pid stands for its program's session. To free. */
static char *choose_session(const char *name, struct error *error)
{
    if (name && name[strspn(name, "0123456789")])
        return xstrdup(name);
    struct session_list list = {0};
    struct buffer names = {0};
    char *chosen = name ? xstrdup(name) : NULL;
    sessions_list(&list, PATIENCE_MS);
    vec_each (session, &list) {
        buffer_format(&names, "%s%s", names.count ? ", " : "", session->name);
        if (name ? session->pid == strtol(name, NULL, 10) : list.count == 1)
            replace_string(&chosen, session->name);
    }
    if (!chosen && list.count)
        error_set(error, "several recordings are running; give --session with one of %s",
                  buffer_text(&names));
    else if (!chosen)
        error_set(error, "you have no recording running; `tutti launch PROGRAM` starts one");
    vec_free(&names);
    vec_free(&list);
    return chosen;
}

/* The name is settled here, where the user's folder and variables are. */
static bool choose_output(const struct arguments *arguments, const char *session,
                          struct session_request *request, struct error *error)
{
    struct session_reply *look = NEW(struct session_reply);
    char *stem = NULL, *folder = getcwd(NULL, 0);
    if (session_ask(session, (struct session_request){0}, true, look, error))
        stem = destination_find_stem(arguments->values[OPTION_OUTPUT], look->pid, false,
                                     arguments_flag(arguments, OPTION_OVERWRITE), error);
    char *path = stem ? destination_path(stem, 0) : NULL;
    bool is_relative = path && *path != '/' && folder;
    bool is_chosen = path && ((size_t)snprintf(request->output, sizeof request->output, "%s%s%s",
                                               is_relative ? folder : "", is_relative ? "/" : "",
                                               path) < sizeof request->output ||
                              fail(error, "the output's path is too long"));
    free(path);
    free(stem);
    free(folder);
    free(look);
    return is_chosen;
}

static void tell_outcome(const struct session_reply *reply)
{
    struct buffer path = {0};
    if (!*reply->path) {
        say("%s is %s%s%s", reply->name, collection_state_name(reply->status.state),
            *reply->status.detail ? " " : "", reply->status.detail);
        return;
    }
    text_add_terminal(&path, reply->path);
    puts(isatty(STDOUT_FILENO) ? buffer_text(&path) : reply->path);
    vec_free(&path);
}

static int give_order(struct arguments *arguments, enum session_action action)
{
    struct error error;
    struct session_request request = {.action = action};
    const char *output = arguments->values[OPTION_OUTPUT];
    if (arguments->operands.count) {
        error_set(&error, "this takes no operand; did you mean --session %s?",
                  arguments->operands.items[0]);
        return wrong_call(&error);
    }
    if (!capture_limits_read(arguments, &request.limits, &error) ||
        (output && !destination_check_pattern(output, &error)))
        return wrong_call(&error);
    struct session_reply *reply = NEW(struct session_reply);
    char *session = choose_session(arguments->values[OPTION_SESSION], &error);
    bool is_done = session && (!output || choose_output(arguments, session, &request, &error)) &&
                   session_ask(session, request, true, reply, &error);
    if (is_done)
        tell_outcome(reply);
    free(session);
    free(reply);
    return is_done ? EXIT_SUCCESS : failed(&error);
}

static int run_start(struct arguments *arguments)
{
    return give_order(arguments, SESSION_START);
}

static int run_stop(struct arguments *arguments)
{
    return give_order(arguments, SESSION_STOP);
}

static int run_snapshot(struct arguments *arguments)
{
    return give_order(arguments, SESSION_SNAPSHOT);
}

static int run_sessions(struct arguments *arguments)
{
    static const struct column columns[] = {
        {"Session", COLUMN_TEXT}, {"PID", COLUMN_PLAIN, 1},  {"State", COLUMN_TEXT},
        {"Time", COLUMN_NS, 2},   {"Reports", COLUMN_COUNT}, {"Detail", COLUMN_TEXT, 3},
        {"Command", COLUMN_TEXT},
    };
    struct error error;
    enum table_format format;
    vec_each (operand, &arguments->operands)
        if (strcmp(*operand, "list") != 0) {
            error_set(&error, "sessions only lists them, and does not know '%s'", *operand);
            return wrong_call(&error);
        }
    if (!choose_table_format(arguments, &format, &error))
        return wrong_call(&error);
    struct session_list list = {0};
    struct output output = {.fd = STDOUT_FILENO};
    struct table_writer writer;
    sessions_list(&list, PATIENCE_MS);
    if (!list.count && format == FORMAT_TABLE) {
        vec_free(&list);
        say("you have no recording running");
        return EXIT_SUCCESS;
    }
    table_writer_init(&writer, &output, format, terminal_width(STDOUT_FILENO));
    writer.sink.begin(&writer.sink, columns, COUNT_OF(columns));
    vec_each (session, &list)
        writer.sink.row(&writer.sink,
                        (struct cell[]){cell_text(session->name),
                                        cell_if_known(session->pid ? session->pid : -1),
                                        cell_text(collection_state_name(session->status.state)),
                                        cell_int(session->elapsed), cell_int(session->report_count),
                                        cell_text(session->status.detail),
                                        cell_text(session->command)});
    writer.sink.end(&writer.sink);
    vec_free(&list);
    return finish_output(&output, "the sessions");
}

const struct command start_command = {
    .id = COMMAND_START,
    .name = "start",
    .operands = "",
    .summary = "Begin a capture in a running recording",
    .examples = "  tutti start --session server\n"
                "  tutti start --limit-to-frames 5 -o five-frames\n",
    .run = run_start,
};

const struct command stop_command = {
    .id = COMMAND_STOP,
    .name = "stop",
    .operands = "",
    .summary = "End a running recording's capture, and print the path of its report",
    .examples = "  tutti stop --session server\n"
                "  tutti view \"$(tutti stop)\"\n",
    .run = run_stop,
};

const struct command snapshot_command = {
    .id = COMMAND_SNAPSHOT,
    .name = "snapshot",
    .operands = "",
    .summary = "Write what a running recording holds now, and print the path",
    .examples = "  tutti snapshot --session training -o slow-again\n",
    .run = run_snapshot,
};

const struct command sessions_command = {
    .id = COMMAND_SESSIONS,
    .name = "sessions",
    .operands = "[list]",
    .summary = "List your running recordings",
    .examples = "  tutti sessions\n",
    .run = run_sessions,
};
