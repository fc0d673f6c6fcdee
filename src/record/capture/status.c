#include "record/capture/status.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "record/capture/session_server.h"
#include "record/process.h"

static void tell(void (*listener)(const char *), const char *format, va_list arguments)
{
    char *message = xvformat(format, arguments);
    if (listener)
        listener(message);
    free(message);
}

void capture_say(const struct capture *capture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(capture->options->say, format, arguments);
    va_end(arguments);
}

void capture_warn(const struct capture *capture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(capture->intake->recording.options->warn, format, arguments);
    va_end(arguments);
}

char *status_describe_condition(const struct capture_options *options)
{
    int64_t count = (int64_t)options->plan.opening_count;
    const char *domain = options->range_domain, *plural = count == 1 ? "" : "s";
    if (options->start == START_WITH_PROGRAM)
        return xstrdup("the program's start");
    if (options->start == START_AFTER_DELAY)
        return xformat("a delay of %s", format_duration((double)options->delay).text);
    if (options->start != START_BY_PLAN)
        return xstrdup(options->start == START_LATER ? "`tutti start`" : "a key");
    switch (options->plan.opening) {
    case WIRE_OPENS_AFTER_FRAMES:
        return xformat("%s frame%s", format_count(count).text, plural);
    case WIRE_OPENS_AFTER_SUBMITS:
        return xformat("%s submit%s", format_count(count).text, plural);
    case WIRE_OPENS_AFTER_TICKS:
        return xformat("%s after the first submit", format_duration((double)count).text);
    case WIRE_OPENS_IN_RANGE:
        return xformat("the range '%s%s%s'", options->range_name, domain ? "@" : "",
                       domain ? domain : "");
    default:
        return xstrdup("cudaProfilerStart or tutti_capture_start");
    }
}

/* To free. */
static char *describe_wait(const struct capture *capture)
{
    if (capture->plan.opening == WIRE_OPENS_SOON || capture->plan.opening == WIRE_OPENS_AT_ONCE)
        return xformat("the next %s",
                       capture->plan.closing == WIRE_CLOSES_AFTER_FRAMES ? "frame" : "submit");
    return status_describe_condition(capture->options);
}

static bool counts_progress(const struct capture *capture)
{
    return capture->plan.opening == WIRE_OPENS_AFTER_FRAMES ||
           capture->plan.opening == WIRE_OPENS_AFTER_SUBMITS;
}

static enum collection_state state_of(const struct capture *capture)
{
    bool awaits_probe = capture->plan.opening && !capture->is_open;
    if (store_failure(capture->intake->recording.model->store) ||
        (awaits_probe && !capture->is_hookable && !capture->has_greeted))
        return COLLECTION_UNAVAILABLE;
    if (capture->is_hookable && !capture->has_greeted)
        return COLLECTION_INITIALISING;
    if (capture->is_open || capture->options->keep_last)
        return COLLECTION_TRACING;
    return awaits_probe || capture->opens_at != INT64_MAX ? COLLECTION_WAITING : COLLECTION_READY;
}

struct collection_status status_of(const struct capture *capture)
{
    struct collection_status status = {state_of(capture)};
    const struct capture_options *options = capture->options;
    const char *session = session_server_name(capture->server);
    char *wait = describe_wait(capture);
    map_each (slot, &capture->intake->processes)
        status.is_compiling |=
            ((const struct process *)slot->value)->segment->gate.compilations > 0;
    if (status.state == COLLECTION_WAITING)
        snprintf(status.detail, sizeof status.detail, "for %s", wait);
    else if (status.state == COLLECTION_READY && options->start == START_BY_HOTKEY)
        snprintf(status.detail, sizeof status.detail, "for a key");
    else if (status.state == COLLECTION_READY && session)
        snprintf(status.detail, sizeof status.detail, "for `tutti start --session %s`", session);
    else if (status.state == COLLECTION_TRACING && !capture->is_open)
        snprintf(status.detail, sizeof status.detail, "the last %s",
                 format_duration((double)options->keep_last).text);
    else if (status.state == COLLECTION_UNAVAILABLE)
        snprintf(status.detail, sizeof status.detail, "because the %s",
                 capture->is_hookable ? "disk cannot be written" : "program cannot be hooked");
    free(wait);
    return status;
}

void status_name_lingering(const struct capture *capture)
{
    vec_each (row, &capture->intake->recording.model->store->catalog.diagnostics)
        if (strcmp(row->name, "lingering_child") == 0)
            capture_warn(capture, "%s [%s]", row->message, row->name);
}

void status_explain_silence(const struct capture *capture)
{
    const struct catalog *catalog = &capture->intake->recording.model->store->catalog;
    if (capture->options->keep_last) {
        status_name_lingering(capture);
        return;
    }
    vec_each (row, &catalog->diagnostics)
        if (row->severity > SEVERITY_NOTE)
            capture_warn(capture, "%s [%s]", row->message, row->name);
    if (store_failure(capture->intake->recording.model->store)) {
        capture_warn(capture,
                     "no report was written: the recording stopped before a capture began");
        return;
    }
    char *wait = describe_wait(capture), progress[80] = "";
    if (counts_progress(capture))
        snprintf(progress, sizeof progress, ", and the program ended after %s",
                 format_count((int64_t)capture->progress).text);
    capture_warn(capture,
                 "the trigger never fired, so no report was written: it was waiting for %s%s", wait,
                 progress);
    free(wait);
}
