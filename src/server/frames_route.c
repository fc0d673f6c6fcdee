#include "export/frames_json.h"
#include "server/routes.h"

enum { MOST_BARS = 4000, MOST_STUTTERS_LISTED = 1000 };

struct charting {
    struct buffer *out;
    int64_t frames_per_bar, frames_in_bar;
    struct judged_frame tallest;
    VEC(struct judged_frame) stutters;
};

/* A bar stands for the longest of its frames, and a stutter comes before any other. */
static void write_bar(struct charting *chart)
{
    const struct judged_frame *frame = &chart->tallest;
    if (!chart->frames_in_bar)
        return;
    json_open(chart->out, NULL, '{');
    json_add_int(chart->out, "frame", frame->measured.number);
    json_add_int(chart->out, "id", (int64_t)frame->measured.span.id);
    json_add_int(chart->out, "ts", frame->measured.span.ts);
    json_add_int(chart->out, "dur", frame->measured.span.dur);
    json_add_text(chart->out, "bound", frame_bound_names[frame->bound]);
    json_add_text(chart->out, "cause",
                  frame->is_stutter ? stutter_cause_names[frame->cause] : NULL);
    json_close(chart->out, '}');
    chart->frames_in_bar = 0;
}

static int compare_stutters(const void *left, const void *right)
{
    const struct judged_frame *a = left, *b = right;
    return a->excess != b->excess ? COMPARE(b->excess, a->excess)
                                  : COMPARE(a->measured.span.ts, b->measured.span.ts);
}

static void keep_worst_stutters(struct charting *chart)
{
    vec_sort(&chart->stutters, compare_stutters);
    chart->stutters.count = MIN(chart->stutters.count, MOST_STUTTERS_LISTED);
}

static bool chart_frame(const struct judged_frame *frame, void *context)
{
    struct charting *chart = context;
    const struct judged_frame *tallest = &chart->tallest;
    if (!chart->frames_in_bar++ || frame->is_stutter > tallest->is_stutter ||
        (frame->is_stutter == tallest->is_stutter &&
         frame->measured.span.dur > tallest->measured.span.dur))
        chart->tallest = *frame;
    if (chart->frames_in_bar == chart->frames_per_bar)
        write_bar(chart);
    if (frame->is_stutter)
        *vec_push(&chart->stutters) = *frame;
    if (chart->stutters.count == 2 * (size_t)MOST_STUTTERS_LISTED)
        keep_worst_stutters(chart);
    return true;
}

static void add_row(struct request *request, const struct series *series, struct filter window,
                    int64_t count, int64_t bars)
{
    struct store *store = request->outline->store;
    struct charting chart = {&request->body, (count + bars - 1) / bars};
    json_open(chart.out, NULL, '{');
    json_add_int(chart.out, "row", series->track);
    json_add_int(chart.out, "frames_per_bar", chart.frames_per_bar);
    json_open(chart.out, "bars", '[');
    struct frame_totals totals = frame_totals_of(store, series, window, chart_frame, &chart);
    write_bar(&chart);
    json_close(chart.out, ']');
    keep_worst_stutters(&chart);
    frame_totals_add_json(chart.out, &totals);
    stutters_add_json(chart.out, chart.stutters.items, chart.stutters.count);
    json_close(chart.out, '}');
    vec_free(&chart.stutters);
}

void answer_frames(struct request *request)
{
    struct store *store = request->outline->store;
    struct filter window = request_window(request);
    int64_t bars = request_int(request, "bars", 1, MOST_BARS);
    if (!request_is_good(request))
        return;
    json_open(&request->body, "rows", '[');
    series_each (series, store_all_series(store)) {
        int64_t count =
            series_has_frames(store, series) ? store_summarize(store, series, window).count : 0;
        if (count > 0)
            add_row(request, series, window, count, bars);
    }
    json_close(&request->body, ']');
}
