#include "cli/summary.h"

#include <unistd.h>

#include "analysis/frames/totals.h"
#include "analysis/python/profile.h"
#include "analysis/reports.h"
#include "analysis/span_groups.h"
#include "analysis/tally.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"

enum { TOP_COUNT = 3, NAME_WIDTH = 60, NAMES_TALLIED = 100000 };
enum { FEWEST_SAMPLES = 10 }; /* a handful says nothing */

static void add_line(struct buffer *out, const char *title, double ns, const char *amount,
                     const char *name)
{
    struct short_text total = format_duration(ns);
    struct buffer safe = {0};
    text_add_terminal(&safe, name);
    buffer_format(out, "  %-8s%*s%s %13s  ", title, 8 - (int)text_width(total.text), "", total.text,
                  amount);
    text_add_clipped(out, buffer_text(&safe), NAME_WIDTH);
    buffer_add_char(out, '\n');
    vec_free(&safe);
}

static void add_top_consumers(struct buffer *out, struct store *store, const char *title,
                              uint64_t kinds)
{
    struct span_groups groups;
    struct analysis_input input = {&store, 1, FILTER_ALL, .short_names = true};
    span_groups_compute(&groups, &input,
                        &(struct span_grouping){kinds, MEASURE_TIME, NAMING_BARE, NAMES_TALLIED});
    for (size_t i = 0; i < MIN(groups.groups.all.count, TOP_COUNT); i++) {
        const struct span_group *group = groups.groups.all.items[i];
        char *count = xformat("%s x", format_count((int64_t)group->values.count).text);
        add_line(out, i ? "" : title, (double)group->values.sum, count, group->name->shown);
        free(count);
    }
    if (groups.names->incomplete)
        buffer_format(out, "  %-8s(among the first %s names)\n", "",
                      format_count(NAMES_TALLIED).text);
    span_groups_free(&groups);
}

static void add_frames(struct buffer *out, struct store *store)
{
    static const char *const bounds[FRAME_BOUND_COUNT] = {"CPU", "GPU", "presentation"};
    const struct series *series = frames_main_series(store, FILTER_ALL);
    struct frame_totals totals =
        series ? frame_totals_of(store, series, FILTER_ALL, NULL, NULL) : (struct frame_totals){0};
    if (!totals.count)
        return;
    char *count = xformat("%s x", format_count(totals.count).text);
    char *pace = xformat("%.1f FPS, P99 %s, mostly %s-bound", frames_per_second(&totals),
                         format_duration((double)totals.percentiles[FRAME_P99]).text,
                         bounds[frames_main_bound(&totals)]);
    char *stutters = xformat("%s x", format_count(totals.stutters).text);
    char *causes = frames_list_causes(&totals);
    add_line(out, "frames", totals.time, count, pace);
    if (totals.stutters)
        add_line(out, "stutter", totals.stutter_time, stutters, causes);
    free(count);
    free(pace);
    free(stutters);
    free(causes);
}

struct top_functions {
    struct table_sink sink;
    struct buffer *out;
    size_t count;
};

static void ignore_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
    (void)sink;
    (void)columns;
    (void)count;
}

static void ignore_end(struct table_sink *sink)
{
    (void)sink;
}

/* A row of cpu_sum. */
static bool add_top_function(struct table_sink *sink, const struct cell *cells)
{
    enum { SHARE, TIME = 2, SAMPLES = 4, FUNCTION = 6 };
    struct top_functions *top = (struct top_functions *)sink;
    if (cells[SAMPLES].integer < FEWEST_SAMPLES || cells[TIME].type == CELL_NULL)
        return false;
    char *share = xformat("%.1f %%", cells[SHARE].real);
    add_line(top->out, top->count ? "" : "cpu", cell_number(&cells[TIME]), share,
             cells[FUNCTION].text);
    free(share);
    return ++top->count < TOP_COUNT;
}

static void add_python_function(struct buffer *out, const char *title,
                                const struct python_function *function, double whole_ns)
{
    const struct python_place *place = &function->place;
    const char *slash = strrchr(place->file, '/');
    char *name = place->line ? xformat("%s (%s:%d)", place->name, slash ? slash + 1 : place->file,
                                       place->line)
                             : xstrdup(place->name);
    char *share = xformat("%.1f %%", cell_share(function->totals.self_ns, whole_ns).real);
    add_line(out, title, function->totals.self_ns, share, name);
    free(share);
    free(name);
}

/* False if there was nothing to add. */
static bool add_top_python_from(struct buffer *out, struct analysis_input input,
                                enum python_origin origin)
{
    struct python_profile profile;
    input.python.origin = origin;
    python_profile_compute(&profile, &input, PYTHON_WITHOUT_CALLERS);
    size_t shown = 0;
    vec_each (function, &profile.functions)
        if (shown < TOP_COUNT &&
            (!profile.is_sampled || (*function)->own_samples >= FEWEST_SAMPLES))
            add_python_function(out, shown++ ? "" : "python", *function, profile.whole_ns);
    python_profile_free(&profile);
    return shown;
}

/* By CPU time where it is known, since by wall time parked threads would come first. */
static void add_top_python(struct buffer *out, struct store *store)
{
    struct analysis_input input = {&store, 1, FILTER_ALL};
    enum python_origin of_samples =
        input_has_sampled_time(&input, "cpu") ? PYTHON_FROM_CPU_TIME : PYTHON_FROM_SAMPLES;
    if (!input_has_sampled_time(&input, "python") || !add_top_python_from(out, input, of_samples))
        add_top_python_from(out, input, PYTHON_FROM_CALLS);
}

void summary_say_where(struct store *store, const char *path)
{
    int64_t events = 0, processes = 0;
    series_each (series, store_all_series(store))
        if (series->shape < SHAPE_LINK_OUT && series_holds_events(store, series))
            events += series->root.summary.count;
    vec_each (track, &store->catalog.tracks)
        processes += strcmp(track->kind, "process") == 0;
    say("wrote %s (%s): %s event%s from %s process%s over %s", path,
        format_bytes((double)store->file.size).text, format_count(events).text,
        events == 1 ? "" : "s", format_count(processes).text, processes == 1 ? "" : "es",
        format_duration((double)store->catalog.end).text);
}

void summary_print_top(struct store *store)
{
    struct output output = {.fd = STDERR_FILENO};
    add_frames(&output.pending, store);
    add_top_consumers(&output.pending, store, "ranges", KIND_BIT(KIND_RANGE));
    add_top_consumers(&output.pending, store, "calls", KIND_BIT(KIND_API));
    add_top_consumers(&output.pending, store, "device", DEVICE_KINDS);
    add_top_consumers(&output.pending, store, "library", KIND_BIT(KIND_LIBRARY));
    add_top_consumers(&output.pending, store, "comm", COMMUNICATION_KINDS);
    add_top_python(&output.pending, store);
    struct top_functions top = {{ignore_columns, add_top_function, ignore_end}, &output.pending};
    report_cpu_sum(&(struct analysis_input){&store, 1, FILTER_ALL}, &top.sink);
    output_flush(&output);
    vec_free(&output.pending);
}

void summary_say_of_other_ranks(int64_t rank, const char *path)
{
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *suffix = strstr(file, ".rank");
    char *shared = suffix  ? xformat("%.*s", (int)(suffix - path), path)
                   : slash ? xformat("%.*s", (int)(slash + 1 - path), path)
                           : xstrdup(".");
    struct buffer operand = {0};
    text_add_shell_word(&operand, shared);
    say("that is rank %d; the others write theirs in silence. For the whole job: tutti analyze "
        "%s%s",
        (int)rank, buffer_text(&operand), suffix ? ".rank*.tutti" : "");
    vec_free(&operand);
    free(shared);
}
