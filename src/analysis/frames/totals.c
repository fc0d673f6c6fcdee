#include "analysis/frames/totals.h"

#include <inttypes.h>

#include "analysis/distribution.h"
#include "base/buffer.h"

struct adding {
    struct frame_totals totals;
    frame_visitor *visit;
    void *context;
};

static bool add_frame(const struct judged_frame *frame, void *context)
{
    struct adding *adding = context;
    struct frame_totals *totals = &adding->totals;
    const struct row *span = &frame->measured.span;
    totals->count++;
    totals->time += (double)span->dur;
    totals->bounds[frame->bound]++;
    totals->bound_times[frame->bound] += (double)span->dur;
    if (span->dur > totals->worst) {
        totals->worst = span->dur;
        totals->worst_at = span->ts;
    }
    if (frame->is_stutter) {
        totals->stutters++;
        totals->stutter_time += (double)frame->excess;
        totals->causes[frame->cause]++;
        totals->cause_times[frame->cause] += (double)frame->excess;
    }
    return !adding->visit || adding->visit(frame, adding->context);
}

static int64_t find_percentile(struct store *store, const struct series *series,
                               struct filter window, unsigned percentile)
{
    struct distribution lengths = {.percentile = percentile};
    do {
        struct cursor cursor;
        cursor_open(&cursor, store, series, window);
        cursor.skips_args = true;
        for (const struct row *span; (span = cursor_next(&cursor));)
            if (span_is_whole_frame(span) && frame_is_within(span, window))
                distribution_add(&lengths, span->dur);
        cursor_close(&cursor);
    } while (distribution_end_pass(&lengths));
    distribution_free(&lengths);
    return distribution_percentile(&lengths);
}

struct frame_totals frame_totals_of(struct store *store, const struct series *series,
                                    struct filter window, frame_visitor *visit, void *context)
{
    static const unsigned percentiles[FRAME_PERCENTILE_COUNT] = {50, 90, 95, 99};
    struct adding adding = {.visit = visit, .context = context};
    frames_judge(store, series, window, add_frame, &adding);
    for (size_t i = 0; adding.totals.count && i < FRAME_PERCENTILE_COUNT; i++)
        adding.totals.percentiles[i] = find_percentile(store, series, window, percentiles[i]);
    return adding.totals;
}

const struct series *frames_main_series(struct store *store, struct filter window)
{
    const struct series *best = NULL;
    int64_t most = 0;
    series_each (series, store_all_series(store)) {
        int64_t count =
            series_has_frames(store, series) ? store_summarize(store, series, window).count : 0;
        best = count > most ? series : best;
        most = MAX(most, count);
    }
    return best;
}

enum frame_bound frames_main_bound(const struct frame_totals *totals)
{
    enum frame_bound main = FRAME_CPU;
    for (enum frame_bound bound = 0; bound < FRAME_BOUND_COUNT; bound++)
        if (totals->bound_times[bound] > totals->bound_times[main])
            main = bound;
    return main;
}

char *frames_list_causes(const struct frame_totals *totals)
{
    struct buffer text = {0};
    bool is_listed[STUTTER_CAUSE_COUNT] = {0};
    for (;;) {
        int next = -1;
        for (int cause = 0; cause < STUTTER_CAUSE_COUNT; cause++)
            if (totals->causes[cause] && !is_listed[cause] &&
                (next < 0 || totals->cause_times[cause] > totals->cause_times[next]))
                next = cause;
        if (next < 0)
            return buffer_text(&text);
        is_listed[next] = true;
        buffer_format(&text, "%s%" PRId64 " %s", text.count ? ", " : "", totals->causes[next],
                      stutter_cause_names[next]);
    }
}
