#include "analysis/frames/evidence.h"

#include "analysis/path/names.h"
#include "base/text.h"
#include "base/units.h"

enum { LONGEST_NAME = 60, FEWEST_SAMPLES = 3 };

const struct row *stutter_example(const struct judged_frame *stutter)
{
    const struct measured_frame *frame = &stutter->measured;
    const struct row *span = stutter->cause < ACTIVITY_COUNT ? &frame->longest[stutter->cause]
                             : stutter->cause == STUTTER_PREEMPTION ? &frame->longest_preemption
                             : stutter->cause == STUTTER_GPU        ? &frame->longest_work
                                                                    : NULL;
    return span && span->id ? span : &frame->span;
}

static void add_name(struct buffer *out, struct store *store, const struct row *span)
{
    text_add_clipped(out, store_label(store, span->label).name, LONGEST_NAME);
}

static bool is_under(const struct store *store, const struct series *series, const char *kind,
                     uint32_t track)
{
    return track && track_ancestor(&store->catalog, series->track, kind) == track;
}

/* The longest span within the call that has a pipeline's number is that pipeline's compilation. */
static void add_pipeline(struct buffer *out, const struct measured_frame *frame,
                         const struct row *call)
{
    struct store *store = frame->store;
    struct filter within = FILTER_ALL;
    struct summary longest = {.longest = -1};
    within.min_ts = call->ts;
    within.max_ts = row_end(call);
    series_each (series, store_all_series(store))
        if (series->shape == SHAPE_SPAN && is_under(store, series, "process", frame->process) &&
            track_ancestor(&store->catalog, series->track, "pipelines")) {
            struct summary found = store_summarize(store, series, within);
            longest = found.count && found.longest > longest.longest ? found : longest;
        }
    if (!longest.count)
        return;
    buffer_add_text(out, ", for ");
    add_name(out, store, &(struct row){.label = (uint32_t)longest.longest_label});
}

static void add_caller(struct buffer *out, struct store *store, const struct row *call)
{
    struct path_names names;
    if (!call->stack)
        return;
    path_names_init(&names, store);
    uint32_t caller = path_name_of_stack(&names, call->stack);
    if (names.all.items[caller].kind == KIND_SAMPLED) {
        buffer_add_text(out, ", called from ");
        text_add_clipped(out, names.all.items[caller].text + strlen(SAMPLED_PREFIX), LONGEST_NAME);
    }
    path_names_free(&names);
}

/* Among the samples within that span: the presenting thread's, or those of all others. */
static void add_most_sampled(struct buffer *out, const struct measured_frame *frame,
                             const struct row *span, bool of_others)
{
    struct store *store = frame->store;
    struct path_names names;
    VEC(int64_t) counts = {0}; /* by name */
    uint32_t most = NAME_OTHER;
    path_names_init(&names, store);
    vec_extend(&counts, NAME_OTHER + 1);
    series_each (series, store_all_series(store)) {
        if (series->shape != SHAPE_SAMPLE || !is_under(store, series, "process", frame->process) ||
            is_under(store, series, "thread", frame->thread) == of_others)
            continue;
        struct cursor cursor;
        cursor_open(&cursor, store, series,
                    filter_by_time(MAX(span->ts, frame->span.ts),
                                   MIN(row_end(span), row_end(&frame->span))));
        cursor.keeps_blocks = true;
        for (const struct row *sample; (sample = cursor_next(&cursor));) {
            uint32_t name = path_name_of_stack(&names, sample->stack);
            vec_extend(&counts, (size_t)name + 1);
            if (names.all.items[name].kind == KIND_SAMPLED &&
                ++counts.items[name] > counts.items[most])
                most = name;
        }
        cursor_close(&cursor);
    }
    if (counts.items[most] >= FEWEST_SAMPLES) {
        buffer_format(out, "; most samples%s are in ", of_others ? " of other threads" : "");
        text_add_clipped(out, names.all.items[most].text + strlen(SAMPLED_PREFIX), LONGEST_NAME);
    }
    vec_free(&counts);
    path_names_free(&names);
}

static void add_gpu(struct buffer *out, const struct judged_frame *stutter)
{
    const struct measured_frame *frame = &stutter->measured;
    buffer_format(out, "the GPU was busy %s longer than usual; ",
                  format_duration((double)stutter->gpu_excess).text);
    add_name(out, frame->store, &frame->longest_work);
    buffer_format(out, " took %s", format_duration((double)frame->longest_work.dur).text);
}

static void add_calls(struct buffer *out, const struct judged_frame *stutter)
{
    const struct measured_frame *frame = &stutter->measured;
    const struct row *call = stutter_example(stutter);
    add_name(out, frame->store, call);
    buffer_format(out, " took %s", format_duration((double)call->dur).text);
    if (track_ancestor(&frame->store->catalog, event_track(call->id), "thread") != frame->thread)
        buffer_add_text(out, " on another thread");
    if (stutter->cause == ACTIVITY_COMPILATION)
        add_pipeline(out, frame, call);
    add_caller(out, frame->store, call);
    if (call->dur < stutter->cause_excess / 2)
        buffer_format(out, ", and all such calls %s",
                      format_duration((double)frame->times.activities[stutter->cause]).text);
    if (stutter->cause == ACTIVITY_THREAD)
        add_most_sampled(out, frame, call, true);
    if (stutter->cause == ACTIVITY_FENCE && stutter->gpu_excess > stutter->cause_excess / 2) {
        buffer_add_text(out, ": ");
        add_gpu(out, stutter);
    }
}

static void add_missing_options(struct buffer *out, const struct judged_frame *stutter)
{
    const struct measured_frame *frame = &stutter->measured;
    if (!frame->knows_os_calls)
        buffer_add_text(out, "; add osrt to -t to see I/O, sleeps and locks");
    if (!frame->knows_scheduling)
        buffer_add_text(out, "; -s process-tree, where perf is allowed, shows preemption");
}

char *stutter_evidence(const struct judged_frame *stutter)
{
    struct buffer text = {0};
    struct short_text excess = format_duration((double)stutter->cause_excess);
    switch (stutter->cause) {
    case STUTTER_GPU:
        add_gpu(&text, stutter);
        break;
    case STUTTER_PREEMPTION:
        buffer_format(&text, "the thread was ready but had no CPU for %s more than usual",
                      excess.text);
        break;
    case ACTIVITY_RUNNING:
        buffer_format(&text, "the thread ran %s longer than usual", excess.text);
        add_most_sampled(&text, &stutter->measured, &stutter->measured.span, false);
        break;
    case ACTIVITY_BLOCKED:
        buffer_format(&text, "the thread slept %s longer than usual, in no traced call",
                      excess.text);
        add_missing_options(&text, stutter);
        break;
    case STUTTER_UNKNOWN:
        buffer_format(&text, "%s more than usual lies in no traced call", excess.text);
        add_most_sampled(&text, &stutter->measured, &stutter->measured.span, false);
        add_missing_options(&text, stutter);
        break;
    default:
        add_calls(&text, stutter);
    }
    return buffer_text(&text);
}
