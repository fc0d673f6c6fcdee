#include "analysis/frames/measure.h"

#include "analysis/frames/activities.h"
#include "analysis/span_args.h"

#define HOST_KINDS \
    (KIND_BIT(KIND_API) | KIND_BIT(KIND_OS) | KIND_BIT(KIND_THREAD_STATE) | KIND_BIT(KIND_OVERHEAD))

/* Of each activity, the span that reaches furthest among those that have begun. */
struct open_spans {
    struct row of[ACTIVITY_COUNT + 1]; /* the last is SPAN_IS_PREEMPTION */
};

struct host_thread {
    uint32_t track;
    bool has_scheduling;
    struct open_spans open;
};

struct frame_meter {
    struct store *store;
    uint32_t process, own_thread;
    bool has_os_calls;
    struct cursor frames;
    struct span_args frame_args;
    int64_t frames_seen;

    struct merge spans;
    const struct merge_source *next;
    struct activity_cache activities;
    struct map threads_by_track, threads_by_tid; /* the second owns none */
    struct map threads_of_rows; /* by the tracks that hold spans */
    struct open_spans of_any_thread;
    struct row work;

    int64_t now;
    int64_t busy_while_presenting; /* in the call that is under way */
};

static struct host_thread *thread_for(struct frame_meter *meter, uint32_t track)
{
    struct host_thread *thread = map_get(&meter->threads_by_track, track);
    if (!thread) {
        thread = NEW(struct host_thread);
        thread->track = track;
        map_put(&meter->threads_by_track, track, thread);
        map_put(&meter->threads_by_tid, (uint64_t)catalog_track(&meter->store->catalog, track)->tid,
                thread);
    }
    return thread;
}

static bool has_switches(struct store *store, const struct series *states)
{
    const char *name = store_label(store, (uint32_t)states->root.summary.longest_label).name;
    return strncmp(name, "Possibly", strlen("Possibly")) != 0;
}

static void add_series(struct frame_meter *meter, const struct series *series, int64_t from)
{
    const struct catalog *catalog = &meter->store->catalog;
    if (!series_has_spans(meter->store, series, UINT64_MAX) ||
        track_ancestor(catalog, series->track, "process") != meter->process)
        return;
    uint32_t track = track_ancestor(catalog, series->track, "thread");
    if (track) {
        struct host_thread *thread = thread_for(meter, track);
        if (!(series->kinds & HOST_KINDS))
            return;
        map_put(&meter->threads_of_rows, series->track, thread);
        meter->has_os_calls |= (series->kinds & KIND_BIT(KIND_OS)) != 0;
        thread->has_scheduling |=
            (series->kinds & KIND_BIT(KIND_THREAD_STATE)) && has_switches(meter->store, series);
    } else if (!series_holds_device_work(meter->store, series)) {
        return;
    }
    merge_add(&meter->spans, meter->store, series, filter_by_time(from, INT64_MAX));
}

struct frame_meter *frame_meter_open(struct store *store, const struct series *frames,
                                     struct interval starts)
{
    static const char *const keys[] = {"frame", "tid"};
    struct frame_meter *meter = NEW(struct frame_meter);
    struct filter filter = FILTER_ALL;
    meter->store = store;
    meter->process = track_ancestor(&store->catalog, frames->track, "process");
    meter->own_thread = track_ancestor(&store->catalog, frames->track, "thread");
    meter->frame_args = (struct span_args){keys, COUNT_OF(keys)};
    meter->now = INT64_MIN;
    filter.max_ts = wrapping_sub(starts.from, 1);
    meter->frames_seen =
        starts.from == INT64_MIN ? 0 : store_summarize(store, frames, filter).count;
    filter.min_ts = starts.from;
    filter.max_ts = starts.to;
    cursor_open(&meter->frames, store, frames, filter);

    merge_init(&meter->spans);
    meter->spans.skips_args = true;
    series_each (series, store_all_series(store))
        add_series(meter, series, starts.from);
    meter->next = merge_next(&meter->spans);
    return meter;
}

static void keep_furthest(struct row *kept, const struct row *span)
{
    if (!kept->id || row_end(span) > row_end(kept))
        *kept = *span;
}

static void keep_longest(struct row *kept, const struct row *span)
{
    if (!kept->id || span->dur > kept->dur)
        *kept = *span;
}

static void begin_span(struct frame_meter *meter, const struct merge_source *source)
{
    struct host_thread *thread = map_get(&meter->threads_of_rows, source->cursor.series->track);
    struct row span = *source->row;
    if (!thread) {
        if (span.kind != KIND_OTHER)
            keep_furthest(&meter->work, &span);
        return;
    }
    unsigned activity = activity_of(&meter->activities, meter->store, &span);
    keep_furthest(&thread->open.of[activity], &span);
    keep_furthest(&meter->of_any_thread.of[activity], &span);
}

/* If so, `*until` is brought back to its end. */
static bool is_under_way(const struct frame_meter *meter, const struct row *span, int64_t *until)
{
    if (!span->id || row_end(span) <= meter->now)
        return false;
    *until = MIN(*until, row_end(span));
    return true;
}

/* A thread that waits for another is taken to wait for whatever costly call one is in. */
static enum activity activity_now(const struct frame_meter *meter, const struct open_spans *own,
                                  const struct row **span, int64_t *until)
{
    enum activity activity = 0;
    while (activity < ACTIVITY_RUNNING && !is_under_way(meter, &own->of[activity], until))
        activity++;
    *span = activity < ACTIVITY_RUNNING ? &own->of[activity] : NULL;
    if (activity != ACTIVITY_THREAD && activity != ACTIVITY_BLOCKED)
        return activity;
    for (enum activity other = ACTIVITY_COMPILATION; other <= ACTIVITY_PRESENTATION; other++)
        if (is_under_way(meter, &meter->of_any_thread.of[other], until)) {
            *span = &meter->of_any_thread.of[other];
            return other;
        }
    return activity;
}

/* Presenting may wait for rendering. It did not if it returned while the GPU was still busy. */
static void add_wait(struct frame_meter *meter, struct measured_frame *frame,
                     enum activity activity, bool is_busy, int64_t time, bool call_ends)
{
    if (!is_busy)
        frame->display_wait += time;
    else if (activity == ACTIVITY_FENCE)
        frame->gpu_wait += time;
    else
        meter->busy_while_presenting += time;
    if (activity == ACTIVITY_PRESENTATION && call_ends) {
        bool goes_on = is_busy && row_end(&meter->work) > meter->now;
        *(goes_on ? &frame->display_wait : &frame->gpu_wait) += meter->busy_while_presenting;
        meter->busy_while_presenting = 0;
    }
}

/* No span begins before `to`. */
static void advance(struct frame_meter *meter, struct measured_frame *frame,
                    const struct open_spans *own, int64_t to)
{
    while (meter->now < to) {
        int64_t until = to;
        const struct row *span, *preemption = &own->of[SPAN_IS_PREEMPTION];
        enum activity activity = activity_now(meter, own, &span, &until);
        bool is_preempted = is_under_way(meter, preemption, &until);
        bool is_busy = is_under_way(meter, &meter->work, &until);
        int64_t time = until - meter->now;
        meter->now = until;

        frame->times.activities[activity] += time;
        if (span)
            keep_longest(&frame->longest[activity], span);
        if (is_preempted) {
            frame->times.preempted[activity] += time;
            keep_longest(&frame->longest_preemption, preemption);
        }
        if (is_busy) {
            frame->times.gpu += time;
            keep_longest(&frame->longest_work, &meter->work);
        }
        if (span && (activity == ACTIVITY_FENCE || activity == ACTIVITY_PRESENTATION))
            add_wait(meter, frame, activity, is_busy, time, row_end(span) == until);
    }
}

static const struct host_thread *presenter_of(struct frame_meter *meter, struct cell tid)
{
    const struct track *process = catalog_track(&meter->store->catalog, meter->process);
    if (tid.type == CELL_INT)
        return map_get(&meter->threads_by_tid, (uint64_t)tid.integer);
    return meter->own_thread ? map_get(&meter->threads_by_track, meter->own_thread)
           : process         ? map_get(&meter->threads_by_tid, (uint64_t)process->pid)
                             : NULL;
}

static void sweep(struct frame_meter *meter, struct measured_frame *frame,
                  const struct open_spans *own)
{
    int64_t end = row_end(&frame->span);
    meter->now = frame->span.ts;
    for (; meter->next && meter->next->row->ts < end; meter->next = merge_next(&meter->spans)) {
        advance(meter, frame, own, meter->next->row->ts);
        begin_span(meter, meter->next);
    }
    advance(meter, frame, own, end);
    frame->display_wait += meter->busy_while_presenting;
    meter->busy_while_presenting = 0;
    /* Without any timed work, nothing shows that the GPU was idle behind a fence. */
    if (!frame->times.gpu) {
        frame->gpu_wait = frame->times.activities[ACTIVITY_FENCE];
        frame->display_wait -= frame->gpu_wait;
    }
}

bool frame_meter_next(struct frame_meter *meter, struct measured_frame *frame)
{
    static const struct open_spans nothing;
    const struct row *span;
    while ((span = cursor_next(&meter->frames)) && !span_is_whole_frame(span))
        meter->frames_seen++;
    if (!span)
        return false;
    struct cell args[2];
    span_args_read(&meter->frame_args, &meter->frames, span, args);
    const struct host_thread *thread = presenter_of(meter, args[1]);
    *frame = (struct measured_frame){
        meter->store,
        *span,
        args[0].type == CELL_INT ? args[0].integer : meter->frames_seen,
        meter->process,
        thread ? thread->track : 0,
        meter->has_os_calls,
        thread && thread->has_scheduling,
        .times.length = span->dur,
    };
    meter->frames_seen++;
    sweep(meter, frame, thread ? &thread->open : &nothing);
    return true;
}

void frame_meter_close(struct frame_meter *meter)
{
    cursor_close(&meter->frames);
    merge_free(&meter->spans);
    map_free(&meter->threads_by_track, free);
    map_free(&meter->threads_by_tid, NULL);
    map_free(&meter->threads_of_rows, NULL);
    free(meter);
}
