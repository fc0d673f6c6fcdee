#include "analysis/job/activities.h"

#include "analysis/input.h"
#include "analysis/path/names.h"

#define HOST_KINDS \
    (KIND_BIT(KIND_RANGE) | KIND_BIT(KIND_OS) | KIND_BIT(KIND_LIBRARY) | KIND_BIT(KIND_API) | \
     KIND_BIT(KIND_PYTHON))

enum { MOST_FRAMES = 64 };

/* The thread that communicates, or else the first of the rank's latest process. */
static uint32_t main_thread(const struct job *job, const struct job_rank *rank)
{
    uint32_t found = rank->thread;
    vec_each (track, &rank_report(job, rank)->store->catalog.tracks)
        if (!rank->thread && track->id && track->tid == track->pid &&
            strcmp(track->kind, "thread") == 0 && rank_has_track(job, rank, track->id))
            found = track->id;
    return found;
}

struct adding {
    struct path_names names;
    struct interval window;
    VEC(double) times; /* by name */
};

static void add_series(struct adding *adding, const struct series *series, bool is_work)
{
    struct cursor cursor;
    cursor_open(&cursor, adding->names.store, series,
                filter_by_time(adding->window.from, adding->window.to));
    cursor.skips_args = true;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        bool is_sample = series->shape == SHAPE_SAMPLE;
        uint32_t name = is_sample ? path_name_of_stack(&adding->names, row->stack)
                                  : path_name_of_span(&adding->names, row, is_work);
        vec_extend(&adding->times, name + 1);
        struct interval time = {job_bounded(row->ts), job_bounded(row_end(row))};
        adding->times.items[name] +=
            is_sample ? row->number
                      : (double)interval_length(interval_within(time, adding->window));
    }
    cursor_close(&cursor);
}

static void pack_activities(struct buffer *out, const struct job *job, const struct job_rank *rank)
{
    const struct job_report *report = rank_report(job, rank);
    struct store *store = report->store;
    struct interval window = {job_bounded(job->window.from) - report->clock.offset,
                              job_bounded(job->window.to) - report->clock.offset};
    struct adding adding = {.window = interval_within(window, rank->life)};
    uint32_t thread = main_thread(job, rank);
    const struct series *samples = NULL;
    path_names_init(&adding.names, store);
    series_each (series, store_all_series(store)) {
        if (!rank_has_track(job, rank, series->track))
            continue;
        bool is_main = thread && track_ancestor(&store->catalog, series->track, "thread") == thread;
        if (series_has_spans(store, series, WORK_KINDS))
            add_series(&adding, series, true);
        else if (series_has_spans(store, series,
                                  is_main ? HOST_KINDS | KIND_BIT(KIND_THREAD_STATE)
                                  : rank->has_device_work || !thread
                                      ? HOST_KINDS & ~KIND_BIT(KIND_OS)
                                      : 0))
            add_series(&adding, series, false);
        else if (is_main && (series_has_sampled_time(store, series, "python") ||
                             (!samples && series_has_sampled_time(store, series, "cpu"))))
            samples = series;
    }
    if (samples)
        add_series(&adding, samples, false);
    path_names_shorten(&adding.names);
    for (size_t i = 0; i < adding.times.count; i++) {
        const struct path_name *name = &adding.names.all.items[i];
        bool is_state = name->kind == KIND_THREAD_STATE, is_sampled = name->kind == KIND_SAMPLED;
        if (!(adding.times.items[i] > 0) || i == NAME_OTHER ||
            (name->traits & (IS_STEP | IS_COMMUNICATION)) ||
            (is_state && strcmp(name->text, "Unscheduled") != 0))
            continue;
        buffer_add_string(out, name->shown + (is_sampled ? strlen(SAMPLED_PREFIX) : 0));
        buffer_add_string(out, is_sampled ? "function" : path_kind_name(name));
        buffer_add(out, &adding.times.items[i], sizeof(double));
    }
    path_names_free(&adding.names);
    vec_free(&adding.times);
}

struct tally rank_activities(struct job *job, const struct job_rank *rank)
{
    struct buffer told = {0};
    struct tally tally = {0};
    if (job_holds(job, rank))
        pack_activities(&told, job, rank);
    team_gather(job->team, &told);
    for (struct view bytes = buffer_view(&told); bytes.size;) {
        const char *name = view_string(&bytes), *kind = view_string(&bytes);
        double time;
        view_copy(&bytes, &time, sizeof time);
        tally_find(&tally, (const char *[TALLY_TEXTS]){name, kind})->sums[0] += time;
    }
    vec_free(&told);
    return tally;
}

static void pack_stack(struct buffer *out, struct store *store, uint32_t stack)
{
    struct buffer text = {0};
    struct frame frame;
    for (int count = 0; count < MOST_FRAMES && store_frame(store, stack, &frame);
         count++, stack = frame.parent) {
        text.count = 0;
        frame_add_name(&text, store, &frame);
        const char *file = store_string(store, frame.file);
        if (file && frame.line)
            buffer_format(&text, " (%s:%u)", strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
                          frame.line);
        buffer_add_char(out, 'f');
        buffer_add_string(out, buffer_text(&text));
    }
    vec_free(&text);
}

static int compare_latest_first(const void *left, const void *right)
{
    return -row_compare(left, right);
}

/* A blocked call's stack is the latest, however long ago it began. Python's samples go on while a
 * thread sleeps, and say more than the interpreter's own frames. */
static void pack_last_place(struct buffer *out, const struct job *job, const struct job_rank *rank)
{
    struct store *store = rank_report(job, rank)->store;
    uint32_t thread = main_thread(job, rank), python = 0;
    struct row last, latest = {.ts = INT64_MIN};
    VEC(struct row) open = {0};
    series_each (series, store_all_series(store)) {
        if (!thread || track_ancestor(&store->catalog, series->track, "thread") != thread ||
            !series_holds_events(store, series) ||
            (series->shape != SHAPE_SAMPLE &&
             !series_has_spans(store, series, HOST_KINDS | COMMUNICATION_KINDS)) ||
            !store_last_row(store, series, FILTER_ALL, &last))
            continue;
        if (series_has_sampled_time(store, series, "python"))
            python = last.stack;
        if (series->shape == SHAPE_SPAN && (last.flags & (ROW_UNFINISHED | ROW_CLIPPED)))
            *vec_push(&open) = last;
        if (last.stack && row_end(&last) >= row_end(&latest))
            latest = last;
    }
    pack_stack(out, store, python ? python : latest.stack);
    vec_sort(&open, compare_latest_first);
    vec_each (span, &open) {
        buffer_add_char(out, 'o');
        buffer_add_string(out, store_label(store, span->label).name);
    }
    vec_free(&open);
}

struct last_place rank_last_place(struct job *job, const struct job_rank *rank)
{
    struct buffer told = {0};
    struct last_place place = {0};
    if (job_holds(job, rank))
        pack_last_place(&told, job, rank);
    team_gather(job->team, &told);
    char list;
    for (struct view bytes = buffer_view(&told); bytes.size && view_copy(&bytes, &list, 1);)
        *(list == 'f' ? vec_push(&place.frames) : vec_push(&place.open)) =
            xstrdup(view_string(&bytes));
    vec_free(&told);
    return place;
}

void last_place_free(struct last_place *place)
{
    vec_each (text, &place->frames)
        free(*text);
    vec_each (text, &place->open)
        free(*text);
    vec_free(&place->frames);
    vec_free(&place->open);
}
