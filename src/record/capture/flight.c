#include "record/capture/flight.h"

#include <fnmatch.h>

#include "base/units.h"
#include "model/open_spans.h"
#include "record/capture/reports.h"
#include "store/spool.h"

#define HANG_LOOK_PERIOD (100 * NS_PER_MS)
/* For this long after the program, while children linger, the window still reaches back from it. */
#define AFTERMATH (3 * NS_PER_S)

/* Without --keep-going, a program that is always slow must not fill the disk. */
enum { MOST_TRIGGERED = 10 };

/* The name of the span, to free, if a trigger takes it for slow at that length. */
static char *name_if_slow(struct capture *capture, const struct row *span, int64_t dur)
{
    struct store_writer *store = capture->intake->recording.model->store;
    if ((span->kind != KIND_RANGE && span->kind != KIND_FRAME) || dur < store->watcher.shortest)
        return NULL;
    char *name = store_find_label_name(store, span->label);
    vec_each (trigger, &capture->options->triggers)
        if (dur > trigger->threshold &&
            (strcmp(trigger->pattern, name) == 0 || fnmatch(trigger->pattern, name, 0) == 0))
            return name;
    free(name);
    return NULL;
}

static void see_ended(void *context, const struct row *span)
{
    struct capture *capture = context;
    char *name = name_if_slow(capture, span, span->dur);
    if (name && !map_remove(&capture->slow.hung, span->id))
        *vec_push(&capture->slow.seen) = (struct window){
            span->ts, row_end(span),
            xformat("%.200s took %s", name, format_duration((double)span->dur).text)};
    free(name);
}

/* One that may never end fires while its beginning is still in the window. */
static void see_open(void *context, const struct row *span)
{
    struct capture *capture = context;
    int64_t now = capture->intake->horizon, dur = now - span->ts;
    if (dur < capture->options->keep_last / 2 || map_get(&capture->slow.hung, span->id))
        return;
    char *name = name_if_slow(capture, span, dur);
    if (!name)
        return;
    map_put(&capture->slow.hung, span->id, capture);
    *vec_push(&capture->slow.seen) = (struct window){
        span->ts, now,
        xformat("%.200s had not ended after %s", name, format_duration((double)dur).text)};
    free(name);
}

void flight_begin(struct capture *capture)
{
    struct span_watcher watcher = {see_ended, capture, INT64_MAX};
    vec_each (trigger, &capture->options->triggers)
        watcher.shortest = MIN(watcher.shortest, trigger->threshold);
    if (capture->options->triggers.count)
        capture->intake->recording.model->store->watcher = watcher;
}

static void fire(struct capture *capture, struct window slow)
{
    const struct capture_options *options = capture->options;
    if (slow.end <= capture->slow.covered_until ||
        (!options->further_captures && capture->slow.count++ >= MOST_TRIGGERED)) {
        if (capture->slow.count == MOST_TRIGGERED + 1 && slow.end > capture->slow.covered_until)
            capture_warn(capture,
                         "%s, but --trigger has written %d reports; --keep-going lets it "
                         "write more",
                         slow.reason, MOST_TRIGGERED);
        window_free(&slow);
        return;
    }
    capture_say(capture, "%s; writing the window", slow.reason);
    slow.start = MAX(slow.end - options->keep_last, 0);
    capture->slow.covered_until = slow.end += options->keep_after;
    reports_add(capture, slow);
}

static int compare_ends(const void *a, const void *b)
{
    return COMPARE(((const struct window *)a)->end, ((const struct window *)b)->end);
}

int64_t flight_window_start(const struct capture *capture, int64_t now)
{
    int64_t anchor = capture->program ? now : MAX(capture->program_ended_at, now - AFTERMATH);
    return MIN(anchor, now) - capture->options->keep_last;
}

static struct window last_window(const struct capture *capture, int64_t end)
{
    int status = capture->wait_status;
    return (struct window){MAX(flight_window_start(capture, end), 0), end,
                           WIFSIGNALED(status)
                               ? xformat("the program was ended by signal %d", WTERMSIG(status))
                               : xformat("the program exited with status %d", WEXITSTATUS(status))};
}

static bool owes_failure(const struct capture *capture)
{
    return capture->options->keep_last && capture->wait_status && !capture->reports.has_killed &&
           !capture->slow.has_written_failure;
}

void flight_look(struct capture *capture, int64_t now)
{
    struct model *model = capture->intake->recording.model;
    if (owes_failure(capture) && now >= capture->program_ended_at + AFTERMATH) {
        capture->slow.has_written_failure = true;
        reports_add(capture, last_window(capture, capture->program_ended_at + AFTERMATH));
    }
    if (!capture->options->triggers.count)
        return;
    spool_review(model->store);
    if (now >= capture->slow.next_look) {
        capture->slow.next_look = now + HANG_LOOK_PERIOD;
        model_visit_open_spans(model, see_open, capture);
    }
    vec_sort(&capture->slow.seen, compare_ends);
    for (size_t i = 0; i < capture->slow.seen.count; i++)
        fire(capture, capture->slow.seen.items[i]);
    capture->slow.seen.count = 0;
}

void flight_finish(struct capture *capture, int64_t end)
{
    const struct capture_options *options = capture->options;
    vec_each (window, &capture->reports.due)
        window->end = MIN(window->end, end);
    bool has_reports = capture->reports.due.count || capture->reports.paths.count;
    if (options->triggers.count && !capture->slow.covered_until)
        capture_warn(capture, "no --trigger ever fired%s",
                     has_reports || capture->wait_status ? "" : ", so no report was written");
    if (owes_failure(capture) || (options->keep_last && !has_reports && !options->triggers.count &&
                                  !capture->reports.has_killed))
        *vec_push(&capture->reports.due) = last_window(capture, end);
}
