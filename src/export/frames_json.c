#include "export/frames_json.h"

#include "analysis/frames/evidence.h"
#include "export/json_writer.h"

void frame_totals_add_json(struct buffer *out, const struct frame_totals *totals)
{
    static const char *const percentiles[] = {"p50_ns", "p90_ns", "p95_ns", "p99_ns"};
    json_add_int(out, "count", totals->count);
    json_add_real(out, "fps", frames_per_second(totals));
    for (size_t i = 0; i < FRAME_PERCENTILE_COUNT; i++)
        json_add_int(out, percentiles[i], totals->percentiles[i]);
    json_add_int(out, "max_ns", totals->worst);
    json_add_text(out, "bound", frame_bound_names[frames_main_bound(totals)]);
    json_open(out, "bound_counts", '{');
    for (size_t i = 0; i < FRAME_BOUND_COUNT; i++)
        json_add_int(out, frame_bound_names[i], totals->bounds[i]);
    json_close(out, '}');
    json_add_int(out, "stutter_count", totals->stutters);
}

void stutters_add_json(struct buffer *out, const struct judged_frame *stutters, size_t count)
{
    json_open(out, "stutters", '[');
    for (const struct judged_frame *stutter = stutters; count--; stutter++) {
        const struct row *span = &stutter->measured.span, *example = stutter_example(stutter);
        char *evidence = stutter_evidence(stutter);
        json_open(out, NULL, '{');
        json_add_int(out, "frame", stutter->measured.number);
        json_add_int(out, "start_ns", span->ts);
        json_add_int(out, "end_ns", row_end(span));
        json_add_int(out, "excess_ns", stutter->excess);
        json_add_text(out, "cause", stutter_cause_names[stutter->cause]);
        json_add_text(out, "evidence", evidence);
        json_add_int(out, "event_id", (int64_t)example->id);
        json_add_int(out, "event_start_ns", example->ts);
        json_close(out, '}');
        free(evidence);
    }
    json_close(out, ']');
}
