#include "server/live.h"

#include "base/text.h"
#include "export/json_writer.h"
#include "record/capture/sessions.h"

/* The server's one thread waits this long at most. */
enum { PATIENCE_MS = 100 };

bool live_has_recordings(void)
{
    struct session_list list = {0};
    sessions_list(&list, 0);
    bool has_any = list.count;
    vec_free(&list);
    return has_any;
}

static struct known_session *find_session(struct live *live, const struct session_reply *reply)
{
    vec_each (known, &live->sessions)
        if (strcmp(known->latest->name, reply->name) == 0 &&
            (known->latest->pid == reply->pid || !known->latest->pid || !reply->pid))
            return known;
    *vec_push(&live->sessions) = (struct known_session){xmemdup(reply, sizeof *reply)};
    return &vec_last(&live->sessions);
}

static void refresh(struct live *live)
{
    struct session_list list = {0};
    if (live->is_enabled)
        sessions_list(&list, PATIENCE_MS);
    vec_each (known, &live->sessions)
        known->has_ended = true;
    vec_each (reply, &list) {
        struct known_session *known = find_session(live, reply);
        known->has_ended = false;
        if (reply->pid) /* a busy one is taken to be as it was */
            *known->latest = *reply;
    }
    vec_free(&list);
    size_t kept = 0;
    vec_each (known, &live->sessions) {
        if (known->has_ended && !*known->latest->paths)
            free(known->latest);
        else
            live->sessions.items[kept++] = *known;
    }
    live->sessions.count = kept;
}

static void add_bytes_as_text(struct buffer *out, const char *key, const char *bytes)
{
    struct buffer text = {0};
    text_add_repaired(&text, bytes);
    json_add_text(out, key, buffer_text(&text));
    vec_free(&text);
}

static void list_sessions(struct live *live, struct buffer *out)
{
    refresh(live);
    json_open(out, "sessions", '[');
    vec_each (known, &live->sessions) {
        const struct session_reply *session = known->latest;
        json_open(out, NULL, '{');
        add_bytes_as_text(out, "name", session->name);
        json_add_int(out, "pid", session->pid);
        add_bytes_as_text(out, "command", session->command);
        json_add_text(out, "state",
                      known->has_ended ? "ended" : collection_state_name(session->status.state));
        add_bytes_as_text(out, "detail", known->has_ended ? "" : session->status.detail);
        json_add_bool(out, "isCapturing", session->is_capturing);
        json_add_bool(out, "keepsWindow", session->keeps_window);
        json_add_bool(out, "isCompiling", session->status.is_compiling && !known->has_ended);
        json_add_bool(out, "isWriting", session->is_writing && !known->has_ended);
        json_open(out, "reports", '[');
        for (const char *path = session->paths; *path; path += strlen(path) + 1)
            add_bytes_as_text(out, NULL, path);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void give_order(const struct live *live, struct request *request)
{
    static const char *const actions[] = {"", "start", "stop", "snapshot", NULL};
    struct session_request order = {.action = (uint32_t)request_choice(request, "action", actions)};
    const char *name = request_text(request, "session");
    struct error error;
    if (!live->is_enabled)
        request_refuse(request, MHD_HTTP_CONFLICT, "the viewer was started without --sessions");
    if (order.action == SESSION_LOOK)
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "'action' is start, stop or snapshot");
    if (request_is_good(request) && !session_ask(name, order, false, NULL, &error))
        request_refuse(request, MHD_HTTP_CONFLICT, "%s", error.message);
}

/* Only what a session has named can be opened. */
static void open_report(const struct live *live, struct shelf *shelf, struct request *request)
{
    const char *wanted = request_text(request, "path");
    struct buffer shown = {0};
    const char *found = NULL;
    vec_each (known, &live->sessions)
        for (const char *path = known->latest->paths; *path; path += strlen(path) + 1) {
            shown.count = 0;
            text_add_repaired(&shown, path);
            found = strcmp(buffer_text(&shown), wanted) == 0 ? path : found;
        }
    vec_free(&shown);
    if (found)
        json_add_int(&request->body, "report", (int64_t)shelf_add(shelf, found));
    else
        request_refuse(request, MHD_HTTP_NOT_FOUND, "no recording has written that report");
}

bool live_answer(struct live *live, struct shelf *shelf, struct request *request, const char *route)
{
    bool is_order = strcmp(route, "order") == 0, is_opening = strcmp(route, "open") == 0;
    if (!is_order && !is_opening && strcmp(route, "sessions") != 0)
        return false;
    json_open(&request->body, NULL, '{');
    if (is_order)
        give_order(live, request);
    else if (is_opening)
        open_report(live, shelf, request);
    else
        list_sessions(live, &request->body);
    json_close(&request->body, '}');
    return true;
}

void live_free(struct live *live)
{
    vec_each (known, &live->sessions)
        free(known->latest);
    vec_free(&live->sessions);
}
