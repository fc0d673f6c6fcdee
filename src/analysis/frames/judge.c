#include "analysis/frames/judge.h"

#include "base/clock.h"

#define LEAST_EXCESS (4 * NS_PER_MS)

enum { NEIGHBOURS = 9, KEPT = 2 * NEIGHBOURS + 1, FEWEST_NEIGHBOURS = 2 };

const char *const frame_bound_names[FRAME_BOUND_COUNT] = {"cpu", "gpu", "presentation"};

const char *const stutter_cause_names[STUTTER_CAUSE_COUNT] = {
    [ACTIVITY_OVERHEAD] = "profiler",
    [ACTIVITY_COMPILATION] = "compilation",
    [ACTIVITY_ALLOCATION] = "allocation",
    [ACTIVITY_FENCE] = "fence",
    [ACTIVITY_PRESENTATION] = "presentation",
    [ACTIVITY_DRIVER] = "driver",
    [ACTIVITY_IO] = "io",
    [ACTIVITY_SLEEP] = "sleep",
    [ACTIVITY_THREAD] = "thread",
    [ACTIVITY_BLOCKED] = "blocked",
    [ACTIVITY_RUNNING] = "cpu",
    [STUTTER_PREEMPTION] = "preemption",
    [STUTTER_GPU] = "gpu",
    [STUTTER_UNKNOWN] = "unknown",
};

/* A ring of the latest frames. */
struct neighbourhood {
    struct measured_frame frames[KEPT];
    size_t count;
    bool has_vsync;
};

struct neighbours {
    const struct frame_times *times[KEPT];
    size_t count;
};

static bool may_wait_for_refresh(const struct store *store)
{
    const char *mode = catalog_meta(&store->catalog, "present_mode");
    return !mode || (strcmp(mode, "immediate") != 0 && strcmp(mode, "mailbox") != 0);
}

/* A wait for the refresh is slack, which faster work would only add to. */
static enum frame_bound bound_of(const struct measured_frame *frame, bool has_vsync)
{
    int64_t length = frame->times.length, cpu = frame_cpu_time(frame);
    int64_t gpu = MAX(frame->times.gpu, frame->gpu_wait);
    bool has_slack = has_vsync && frame->display_wait >= (length + 3) / 4 && gpu < length / 10 * 9;
    if (has_slack || frame->display_wait > MAX(cpu, gpu))
        return FRAME_PRESENTATION;
    return gpu > cpu ? FRAME_GPU : FRAME_CPU;
}

/* `part` points into `own`. Gives how far it lies above the median of that part. */
static int64_t excess_of(const struct neighbours *neighbours, const struct frame_times *own,
                         const int64_t *part)
{
    size_t offset = (size_t)((const char *)part - (const char *)own), count = neighbours->count;
    int64_t sorted[KEPT] = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        memcpy(&value, (const char *)neighbours->times[i] + offset, sizeof value);
        size_t at = i;
        for (; at && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    /* The upper median: the first frame after a change of pace is like those that follow it. */
    return *part - sorted[count / 2];
}

static void find_cause(struct judged_frame *frame, const struct neighbours *neighbours)
{
    const struct measured_frame *measured = &frame->measured;
    const struct frame_times *own = &measured->times;
    int64_t excesses[STUTTER_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        int64_t all = excess_of(neighbours, own, &own->activities[i]);
        int64_t preempted = MAX(excess_of(neighbours, own, &own->preempted[i]), 0);
        /* A call that is slow by itself also answers for the CPU that it lost meanwhile. */
        if (i != ACTIVITY_RUNNING && all - preempted >= LEAST_EXCESS)
            preempted = 0;
        excesses[i] = all - preempted;
        excesses[STUTTER_PREEMPTION] += preempted;
    }
    frame->cause = ACTIVITY_RUNNING;
    for (unsigned cause = 0; cause <= STUTTER_PREEMPTION; cause++)
        if (excesses[cause] > excesses[frame->cause])
            frame->cause = cause;
    frame->cause_excess = MIN(excesses[frame->cause], frame->excess);
    frame->gpu_excess = excess_of(neighbours, own, &own->gpu);

    if (frame->cause == ACTIVITY_PRESENTATION && frame->gpu_excess > frame->cause_excess / 2)
        frame->cause = STUTTER_GPU;
    else if (frame->cause == ACTIVITY_RUNNING && !measured->knows_scheduling)
        frame->cause = STUTTER_UNKNOWN;
}

static struct judged_frame judge(const struct neighbourhood *all, size_t index)
{
    struct judged_frame frame = {all->frames[index % KEPT]};
    const struct frame_times *own = &frame.measured.times;
    struct neighbours neighbours = {0};
    for (size_t i = index - MIN(index, NEIGHBOURS); i < all->count; i++)
        if (i != index)
            neighbours.times[neighbours.count++] = &all->frames[i % KEPT].times;
    frame.bound = bound_of(&frame.measured, all->has_vsync);
    if (neighbours.count < FEWEST_NEIGHBOURS || own->length < LEAST_EXCESS)
        return frame;
    int64_t excess = excess_of(&neighbours, own, &own->length);
    frame.is_stutter = excess >= LEAST_EXCESS && excess >= (own->length - excess) / 2;
    if (frame.is_stutter) {
        frame.excess = excess;
        find_cause(&frame, &neighbours);
    }
    return frame;
}

/* Where the frame starts that is the furthest neighbour of the window's first. */
static int64_t first_start(struct store *store, const struct series *series, struct filter window)
{
    struct filter earlier = FILTER_ALL;
    struct row span = {.ts = window.min_end};
    for (size_t found = 0; found <= NEIGHBOURS; found += span_is_whole_frame(&span)) {
        earlier.max_ts = wrapping_sub(span.ts, 1);
        if (span.ts == INT64_MIN || !store_last_row(store, series, earlier, &span))
            return INT64_MIN;
    }
    return span.ts;
}

bool frames_judge(struct store *store, const struct series *series, struct filter window,
                  frame_visitor *visit, void *context)
{
    struct neighbourhood *all = NEW(struct neighbourhood);
    struct frame_meter *meter = frame_meter_open(
        store, series, (struct interval){first_start(store, series, window), INT64_MAX});
    all->has_vsync = may_wait_for_refresh(store);
    bool has_more = true, goes_on = true;
    for (size_t index = 0; goes_on; index++) {
        while (has_more && all->count <= index + NEIGHBOURS) {
            has_more = frame_meter_next(meter, &all->frames[all->count % KEPT]);
            all->count += has_more;
        }
        const struct row *span = &all->frames[index % KEPT].span;
        if (index == all->count || span->ts > window.max_ts)
            break;
        if (frame_is_within(span, window)) {
            struct judged_frame frame = judge(all, index);
            goes_on = visit(&frame, context);
        }
    }
    frame_meter_close(meter);
    free(all);
    return goes_on;
}

void frames_judge_all(const struct analysis_input *input, frame_visitor *visit, void *context)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_frames(input->stores[i], series) &&
                !frames_judge(input->stores[i], series, input->window, visit, context))
                return;
}
