#include "analysis/answer/pacing.h"

#include <inttypes.h>

#include "analysis/frames/evidence.h"
#include "base/units.h"

static const struct {
    const char *kind, *title, *advice;
} wordings[STUTTER_CAUSE_COUNT] = {
    [ACTIVITY_OVERHEAD] = {"stutter_profiler", "Stutters from the profiler",
                           "Trace less, or raise the buffers' size."},
    [ACTIVITY_COMPILATION] = {"stutter_compilation", "Stutters from compilation",
                              "Create pipelines while loading, or on a thread that no frame waits "
                              "for, and keep a pipeline cache."},
    [ACTIVITY_ALLOCATION] = {"stutter_allocation", "Stutters from allocation",
                             "Allocate large blocks ahead of need, and hand out parts of them."},
    [ACTIVITY_FENCE] = {"stutter_fence", "Stutters from waiting for the GPU",
                        "Spread heavy work over several frames, and read its results a frame or "
                        "two later."},
    [ACTIVITY_PRESENTATION] = {"stutter_presentation", "Stutters from presentation",
                               "Record with --vsync off to tell a missed refresh from a slow "
                               "compositor."},
    [ACTIVITY_DRIVER] = {"stutter_driver", "Stutters within the driver",
                         "Drivers put off work until first use: use each pipeline and resource "
                         "once while loading."},
    [ACTIVITY_IO] = {"stutter_io", "Stutters from I/O",
                     "Do it on another thread, and draw without its result until it is there."},
    [ACTIVITY_SLEEP] = {"stutter_sleep", "Stutters from sleeping",
                        "Sleep only until the next frame is due."},
    [ACTIVITY_THREAD] = {"stutter_thread", "Stutters from waiting for a thread",
                         "Draw with that thread's previous result, in place of waiting for it."},
    [ACTIVITY_BLOCKED] = {"stutter_blocked", "Stutters from blocking",
                          "Look for page faults on mapped files, and for direct system calls."},
    [ACTIVITY_RUNNING] = {"stutter_cpu", "Stutters from the program's own work",
                          "Spread that work over several frames, or move it to another thread."},
    [STUTTER_PREEMPTION] =
        {"stutter_preemption", "Stutters from preemption",
         "Leave a core to the presenting thread, or lower the others' priority."},
    [STUTTER_GPU] = {"stutter_gpu", "Stutters from GPU work",
                     "Spread that work over several frames, or give it a queue of its own."},
    [STUTTER_UNKNOWN] = {"stutter_unknown", "Stutters of unknown cause",
                         "Record again with the options that are named."},
};

static bool note_stutter(const struct judged_frame *frame, void *context)
{
    struct pacing *pacing = context;
    if (!frame->is_stutter)
        return true;
    if (frame->excess > pacing->worst_of_cause[frame->cause].excess)
        pacing->worst_of_cause[frame->cause] = *frame;
    size_t at = pacing->stutter_count;
    pacing->stutter_count = MIN(at + 1, MOST_STUTTERS);
    for (; at && pacing->stutters[at - 1].excess < frame->excess; at--)
        if (at < MOST_STUTTERS)
            pacing->stutters[at] = pacing->stutters[at - 1];
    if (at < MOST_STUTTERS)
        pacing->stutters[at] = *frame;
    return true;
}

void pacing_find(struct pacing *pacing, const struct graph *graph, struct interval scope)
{
    struct filter window = filter_by_time(scope.from, scope.to);
    const struct series *series = frames_main_series(graph->store, window);
    if (series)
        pacing->totals = frame_totals_of(graph->store, series, window, note_stutter, pacing);
}

void pacing_add_summary(struct buffer *out, const struct pacing *pacing)
{
    static const char *const bounds[FRAME_BOUND_COUNT] = {"the CPU", "the GPU", "presentation"};
    const struct frame_totals *totals = &pacing->totals;
    enum frame_bound bound = frames_main_bound(totals);
    buffer_format(out, "The frames are bound by %s for %.0f%% of their time. They run at %.1f FPS",
                  bounds[bound], 100 * totals->bound_times[bound] / totals->time,
                  frames_per_second(totals));
    if (totals->stutters)
        buffer_format(out, ", with %s stutter%s.", format_count(totals->stutters).text,
                      totals->stutters == 1 ? "" : "s");
    else
        buffer_add_text(out, ", without a stutter.");
}

static struct ledger_entry entry_of(struct graph *graph, const struct judged_frame *stutter)
{
    const struct row *span = stutter_example(stutter);
    return (struct ledger_entry){
        path_name_of_span(&graph->names, span, stutter->cause == STUTTER_GPU),
        stutter->cause_excess,
        NONE,
        {{span->ts, row_end(span)}, span->id, event_track(span->id)}};
}

void pacing_add_findings(struct findings *findings, const struct pacing *pacing,
                         struct graph *graph)
{
    for (unsigned cause = 0; cause < STUTTER_CAUSE_COUNT; cause++) {
        const struct judged_frame *worst = &pacing->worst_of_cause[cause];
        int64_t count = pacing->totals.causes[cause];
        if (!count)
            continue;
        struct buffer detail = {0};
        char *evidence = stutter_evidence(worst);
        buffer_format(&detail, "Frame %" PRId64, worst->measured.number);
        if (count > 1)
            buffer_format(&detail, ", the worst of %s,", format_count(count).text);
        buffer_format(&detail, " took %s in place of %s: %s.",
                      format_duration((double)worst->measured.span.dur).text,
                      format_duration((double)(worst->measured.span.dur - worst->excess)).text,
                      evidence);
        free(evidence);
        *vec_push(findings) = (struct finding){wordings[cause].kind,
                                               wordings[cause].title,
                                               wordings[cause].advice,
                                               buffer_text(&detail),
                                               (int64_t)pacing->totals.cause_times[cause],
                                               {entry_of(graph, worst)},
                                               1};
    }
}
