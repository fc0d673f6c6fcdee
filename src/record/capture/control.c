#include "record/capture/control.h"

#include "record/capture/flight.h"
#include "record/capture/reports.h"
#include "record/capture/session_server.h"
#include "record/capture/spooling.h"
#include "record/capture/status.h"
#include "record/capture/switches.h"
#include "record/capture/terminal.h"
#include "record/x11/hud.h"

int64_t capture_now(struct capture *capture)
{
    return timebase_now(&capture->intake->recording.timebase);
}

void window_free(struct window *window)
{
    free(window->reason);
    free(window->output);
    *window = (struct window){0};
}

struct wire_plan capture_first_plan(const struct capture_options *options, double ticks_per_ns)
{
    struct wire_plan plan = options->plan;
    if (options->start != START_BY_PLAN)
        plan.opening = options->start == START_WITH_PROGRAM && plan.closing ? WIRE_OPENS_AT_ONCE
                                                                            : WIRE_OPENS_NEVER;
    if (plan.opening == WIRE_OPENS_AFTER_TICKS)
        plan.opening_count = (uint64_t)MIN((double)plan.opening_count * ticks_per_ns, 1e19);
    plan.repeats = options->further_captures > 0;
    return plan;
}

static void set_plan(struct capture *capture, struct wire_plan plan)
{
    capture->plan = plan;
    capture->plan_number += 2;
    capture->progress = capture->holders = 0;
}

static void open_at(struct capture *capture, int64_t ts)
{
    capture->is_open = true;
    capture->opens_at = INT64_MAX;
    capture->current.start = ts;
    capture->current.followed_at = capture->are_samplers_on ? ts : INT64_MAX;
    switches_mark_edge(capture, ts);
    if (!capture->current.reason && capture->captures_ended &&
        capture->options->start == START_WITH_PROGRAM)
        capture->current.reason = xstrdup("the end of the capture before");
    if (!capture->current.reason)
        capture->current.reason = status_describe_condition(capture->options);
}

static void open_soon(struct capture *capture, struct capture_limits limits, int64_t ts)
{
    capture->is_armed = false;
    capture->opens_at = INT64_MAX;
    capture->duration = limits.duration;
    set_plan(capture, (struct wire_plan){limits.closing ? WIRE_OPENS_SOON : WIRE_OPENS_NEVER,
                                         .closing = limits.closing, limits.closing_count});
    if (!limits.closing)
        open_at(capture, ts);
}

static struct capture_limits own_limits(const struct capture_options *options)
{
    return (struct capture_limits){options->plan.closing, options->plan.closing_count,
                                   options->duration};
}

/* The probes must have the first plan, or be about to. */
static void arm(struct capture *capture, int64_t ts)
{
    const struct capture_options *options = capture->options;
    capture->is_armed = true;
    capture->duration = options->duration;
    if (options->start == START_WITH_PROGRAM && !options->keep_last)
        open_at(capture, ts);
    else if (options->start == START_AFTER_DELAY)
        capture->opens_at = MAX((capture->captures_ended ? ts : 0) + options->delay, ts);
    else if (capture->plan.opening == WIRE_OPENS_AFTER_TICKS && !options->expects_device)
        capture->opens_at = ts + (int64_t)options->plan.opening_count;
}

static struct wire_plan first_plan(const struct capture *capture)
{
    return capture_first_plan(capture->options,
                              timebase_ticks_per_ns(&capture->intake->recording.timebase));
}

static void await_next(struct capture *capture, int64_t ts)
{
    bool has_next = capture->captures_ended <= capture->options->further_captures;
    capture->is_armed = false;
    set_plan(capture, has_next ? first_plan(capture) : (struct wire_plan){0});
    if (has_next)
        arm(capture, ts);
}

/* With `by_plan`, the probes know of the end, and have armed themselves again if they may. */
static void close_at(struct capture *capture, int64_t ts, bool by_plan)
{
    capture->current.end = MAX(ts, capture->current.start);
    capture->captures_ended += !capture->current.is_extra;
    reports_add(capture, capture->current);
    capture->current = (struct window){0};
    capture->is_open = false;
    capture->holders = 0;
    if (!by_plan || !capture->is_armed ||
        capture->captures_ended > capture->options->further_captures)
        await_next(capture, ts);
}

static void keep_time(struct capture *capture, int64_t now)
{
    int64_t opens_at = capture->opens_at;
    if (now >= opens_at) {
        capture->opens_at = INT64_MAX;
        if (capture->options->start == START_AFTER_DELAY || !switches_any_device(capture))
            open_soon(capture, own_limits(capture->options), opens_at);
    }
    if (capture->is_open && capture->duration && now - capture->current.start >= capture->duration)
        close_at(capture, capture->current.start + capture->duration, false);
}

static void take_news(struct capture *capture, const struct gate_news *news)
{
    keep_time(capture, news->ts);
    /* A new process knows only the first plan, until it is greeted. */
    if (news->told.plan_number != capture->plan_number &&
        (news->told.plan_number || !capture->is_armed))
        return;
    if (news->told.change == WIRE_GATE_OPENED) {
        if (!capture->is_open)
            open_at(capture, news->ts);
        capture->holders++;
    } else if (news->told.change == WIRE_GATE_RELEASED && capture->holders > 1) {
        capture->holders--;
    } else if (capture->is_open) {
        close_at(capture, news->ts, capture->holders <= 1);
    }
}

static int compare_news(const void *left, const void *right)
{
    const struct gate_news *a = left, *b = right;
    /* One frame's end may close a capture and open the next. */
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(b->told.change, a->told.change);
}

/* What is later than `complete_until` waits, since earlier news of another process may yet come. */
static void take_all_news(struct capture *capture, int64_t now, int64_t complete_until)
{
    size_t taken = 0;
    vec_sort(&capture->news, compare_news);
    for (; taken < capture->news.count && capture->news.items[taken].ts <= complete_until; taken++)
        take_news(capture, &capture->news.items[taken]);
    if (taken)
        vec_remove_first(&capture->news, taken);
    keep_time(capture, now);
    flight_look(capture, now);
}

static bool refuse(struct window *request, struct error *error, const char *why)
{
    window_free(request);
    return fail(error, "%s", why);
}

bool capture_start(struct capture *capture, struct window request, struct capture_limits limits,
                   struct error *error)
{
    if (capture->is_open || capture->plan.opening == WIRE_OPENS_SOON)
        return refuse(&request, error, "a capture has been started already");
    if (!limits.closing && !limits.duration)
        limits = own_limits(capture->options);
    capture->current = request;
    capture->current.is_extra =
        capture->options->start == START_BY_PLAN || capture->options->start == START_AFTER_DELAY;
    open_soon(capture, limits, capture_now(capture));
    switches_apply(capture);
    return true;
}

bool capture_stop(struct capture *capture, int client, struct error *error)
{
    if (!capture->is_open && capture->plan.opening == WIRE_OPENS_SOON) {
        bool awaited_frame = capture->plan.closing == WIRE_CLOSES_AFTER_FRAMES;
        window_free(&capture->current);
        await_next(capture, capture_now(capture));
        return fail(error, "the capture was still waiting for a %s, and is called off",
                    awaited_frame ? "frame" : "submit");
    }
    if (!capture->is_open)
        return fail(error, "no capture is running; %s",
                    capture->options->keep_last ? "`tutti snapshot` writes the window"
                                                : "`tutti start` begins one");
    if (!spooling_take_over(capture, error))
        return false;
    capture->current.client = client;
    close_at(capture, capture_now(capture), false);
    switches_apply(capture);
    return true;
}

bool capture_snapshot(struct capture *capture, struct window request, struct error *error)
{
    int64_t kept = capture->options->keep_last;
    if (!capture->is_open && !kept)
        return refuse(&request, error, "nothing is being captured, and there is no --keep-last");
    request.end = capture_now(capture);
    request.start = kept ? MAX(request.end - kept, 0) : capture->current.start;
    request.is_snapshot = !kept;
    reports_add(capture, request);
    return true;
}

void capture_toggle(struct capture *capture)
{
    struct error error;
    struct window request = {.reason = xstrdup("a key")};
    bool obeyed;
    if (capture->options->keep_last) {
        obeyed = capture_snapshot(capture, request, &error);
    } else if (capture->is_open || capture->plan.opening == WIRE_OPENS_SOON) {
        window_free(&request);
        obeyed = capture_stop(capture, 0, &error);
    } else {
        obeyed = capture_start(capture, request, (struct capture_limits){0}, &error);
    }
    if (!obeyed)
        capture_warn(capture, "%s", error.message);
}

int capture_prepare(struct capture *capture, struct intake *intake, pid_t program,
                    struct error *error)
{
    capture->intake = intake;
    capture->options = &intake->recording.options->capture;
    capture->program = program;
    capture->server = session_server_open(capture->options->session, program, error);
    if (!capture->server && capture->options->session)
        return -1;
    return spooling_create_file(capture, error);
}

void capture_abandon(struct capture *capture)
{
    destination_abandon(&capture->intake->destination);
    replace_string(&capture->spool.path, NULL);
}

void capture_begin(struct capture *capture, bool is_hookable)
{
    capture->intake->recording.capture = capture;
    capture->is_hookable = is_hookable;
    capture->are_samplers_on = true;
    capture->opens_at = INT64_MAX;
    capture->plan = first_plan(capture);
    session_server_begin(capture);
    spooling_begin(capture);
    flight_begin(capture);
    capture->terminal = terminal_open(capture);
    capture->hud = hud_open(capture);
    arm(capture, 0);
    switches_apply(capture);
}

static void shorten_nap(struct capture *capture, int64_t due)
{
    int64_t left = MAX(due - capture_now(capture), 0) / NS_PER_MS + 1;
    capture->intake->nap_ms = (int)MIN(capture->intake->nap_ms, left);
}

void capture_advance(struct capture *capture)
{
    int64_t now = capture->intake->horizon;
    take_all_news(capture, now, now);
    session_server_answer(capture);
    if (terminal_take_key(capture->terminal))
        capture_toggle(capture);
    hud_advance(capture->hud, capture);
    switches_apply(capture);
    reports_advance(capture, now);
    spooling_tend(capture, now);
    terminal_show(capture->terminal, capture);
    shorten_nap(capture, capture->news.count ? now : capture->opens_at);
}

void capture_finish(struct capture *capture, int64_t end)
{
    take_all_news(capture, end, INT64_MAX);
    terminal_close(capture->terminal);
    capture->terminal = NULL;
    hud_close(capture->hud, capture);
    if (capture->is_open && capture_has_spool(capture)) {
        capture->current.end = end;
        *vec_push(&capture->reports.due) = capture->current;
        capture->current = (struct window){0};
    }
    flight_finish(capture, end);
    if (capture_has_spool(capture) && !capture->reports.due.count &&
        !capture->reports.paths.count && !capture->reports.has_failed)
        status_explain_silence(capture);
    else if (capture_has_spool(capture) &&
             (!capture->reports.due.count || vec_last(&capture->reports.due).end < end))
        status_name_lingering(capture);
    reports_finish(capture);
}

void capture_free(struct capture *capture)
{
    spooling_finish(capture);
    session_server_close(capture->server);
    window_free(&capture->current);
    vec_each (path, &capture->reports.paths)
        free(*path);
    vec_free(&capture->reports.paths);
    vec_free(&capture->reports.due);
    vec_free(&capture->news);
    vec_free(&capture->slow.seen);
    map_free(&capture->slow.hung, NULL);
    free(capture->reports.stem);
}
