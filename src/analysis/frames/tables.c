/* frame_sum and frame_trace. */
#include "analysis/frames/evidence.h"
#include "analysis/frames/totals.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

static struct cell pid_of(const struct store *store, uint32_t track)
{
    const struct track *found = catalog_track(&store->catalog, track);
    return cell_if_known(found ? found->pid : NO_VALUE);
}

static bool write_totals(struct store *store, const struct series *series, struct filter window,
                         struct table_sink *sink)
{
    struct frame_totals totals = frame_totals_of(store, series, window, NULL, NULL);
    if (!totals.count)
        return true;
    char *causes = frames_list_causes(&totals);
    struct cell cells[] = {
        cell_int(totals.count),
        cell_real(frames_per_second(&totals)),
        cell_real(totals.time / (double)totals.count),
        cell_int(totals.percentiles[FRAME_P50]),
        cell_int(totals.percentiles[FRAME_P90]),
        cell_int(totals.percentiles[FRAME_P95]),
        cell_int(totals.percentiles[FRAME_P99]),
        cell_int(totals.worst),
        cell_int(totals.worst_at),
        cell_int(totals.bounds[FRAME_CPU]),
        cell_int(totals.bounds[FRAME_GPU]),
        cell_int(totals.bounds[FRAME_PRESENTATION]),
        cell_int(totals.stutters),
        cell_rounded(totals.stutter_time),
        pid_of(store, series->track),
        cell_unless_empty(causes),
    };
    bool wants_more = sink->row(sink, cells);
    free(causes);
    return wants_more;
}

void report_frame_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Frames", COLUMN_COUNT, 0, "their number"},
        {"FPS", COLUMN_COUNT, 0, "frames per second"},
        {"Avg (ns)", COLUMN_NS, 3, "their mean time"},
        {"P50 (ns)", COLUMN_NS, 0, "half of them took no longer"},
        {"P90 (ns)", COLUMN_NS, 6, "likewise 90%"},
        {"P95 (ns)", COLUMN_NS, 4, "95%"},
        {"P99 (ns)", COLUMN_NS, 0, "99%"},
        {"Max (ns)", COLUMN_NS, 1, "the longest"},
        {"Max At (ns)", COLUMN_TIMESTAMP, 8, "where that one began"},
        {"CPU", COLUMN_COUNT, 0, "how many frames the CPU bound"},
        {"GPU", COLUMN_COUNT, 0, "likewise the GPU"},
        {"Present", COLUMN_COUNT, 0, "likewise presentation"},
        {"Stutters", COLUMN_COUNT, 0, "frames that took much longer than their neighbours"},
        {"Lost (ns)", COLUMN_NS, 5, "the sum of their excess"},
        {"PID", COLUMN_PLAIN, 7, "the process"},
        {"Causes", COLUMN_TEXT, 2, "of the stutters, the costliest first"},
    };
    bool wants_more = true;
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (wants_more && series_has_frames(input->stores[i], series))
                wants_more = write_totals(input->stores[i], series, input->window, sink);
    sink->end(sink);
}

static bool write_frame(const struct judged_frame *frame, void *context)
{
    struct table_sink *sink = context;
    const struct measured_frame *measured = &frame->measured;
    double length = (double)measured->times.length;
    char *evidence = frame->is_stutter ? stutter_evidence(frame) : NULL;
    struct cell cells[] = {
        cell_int(measured->number),
        cell_int(measured->span.ts),
        cell_int(measured->span.dur),
        cell_share((double)frame_cpu_time(measured), length),
        cell_share((double)measured->times.gpu, length),
        cell_share((double)measured->gpu_wait, length),
        cell_share((double)measured->display_wait, length),
        cell_text(frame_bound_names[frame->bound]),
        pid_of(measured->store, measured->process),
        cell_if_known(frame->is_stutter ? frame->excess : NO_VALUE),
        cell_text(frame->is_stutter ? stutter_cause_names[frame->cause] : NULL),
        cell_text(evidence),
    };
    bool wants_more = sink->row(sink, cells);
    free(evidence);
    return wants_more;
}

void report_frame_trace(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Frame", COLUMN_PLAIN, 0, "its number"},
        {"Start (ns)", COLUMN_TIMESTAMP, 2, "when it began"},
        {"Duration (ns)", COLUMN_NS, 0, "until the next"},
        {"CPU (%)", COLUMN_PERCENT, 1, "the presenting thread's share outside of these two waits"},
        {"GPU (%)", COLUMN_PERCENT, 1, "the share in which any queue was busy"},
        {"GPU Wait (%)", COLUMN_PERCENT, 4, "the share in which the thread waited for the GPU"},
        {"Present Wait (%)", COLUMN_PERCENT, 4, "likewise for presentation"},
        {"Bound", COLUMN_TEXT, 0, "cpu, gpu or presentation"},
        {"PID", COLUMN_PLAIN, 5, "the process"},
        {"Excess (ns)", COLUMN_NS, 3, "of a stutter, over the median of its neighbours"},
        {"Stutter", COLUMN_TEXT, 0, "its cause; empty for other frames"},
        {"Evidence", COLUMN_TEXT, 0, "for that cause, or the option that would supply some"},
    };
    sink->begin(sink, columns, COUNT_OF(columns));
    frames_judge_all(input, write_frame, sink);
    sink->end(sink);
}
