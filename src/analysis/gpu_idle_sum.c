#include <inttypes.h>

#include "analysis/device_time.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

#define LONGEST_LATENCY (30 * NS_PER_US)

enum { IDLE, GAPS, LONGEST, STREAM_NUMBER, LONGEST_AT };

struct gap {
    struct interval time;
    const char *cause, *range;
    struct buffer place;
};

static void add_python_line(struct gap *gap, struct graph *graph, const struct actor *thread,
                            struct interval late, int64_t middle)
{
    const struct sample *samples = thread->samples.items;
    size_t at = FIRST_INDEX(thread->samples.count, i, samples[i].ts >= middle);
    struct frame frame;
    if (at && (at == thread->samples.count || samples[at].ts > late.to))
        at--;
    if (at >= thread->samples.count || samples[at].ts < late.from || samples[at].ts > late.to ||
        !store_frame(graph->store, samples[at].stack, &frame))
        return;
    const char *language = store_string(graph->store, frame.language);
    if (!language || strcmp(language, "python") != 0) {
        uint32_t name = path_name_of_stack(&graph->names, samples[at].stack);
        buffer_add_text(&gap->place, graph_name(graph, name)->text + strlen(SAMPLED_PREFIX));
        return;
    }
    frame_add_name(&gap->place, graph->store, &frame);
    const char *file = store_string(graph->store, frame.file);
    buffer_format(&gap->place, " (%s:%" PRIu32 ")", file ? basename(file) : "", frame.line);
}

/* The innermost spans that cover half of the time. Any such holds its middle. */
static void find_host(struct gap *gap, struct graph *graph, const struct actor *thread,
                      struct interval late)
{
    int64_t middle = late.from + interval_length(late) / 2;
    for (const struct node *node = actor_node(thread, thread_node_at(thread, middle));
         node && !gap->range; node = actor_node(thread, node->outer)) {
        if (interval_length(interval_within(node_time(node), late)) < interval_length(late) / 2)
            continue;
        if (node_kind(graph, node) == KIND_RANGE)
            gap->range = graph_name(graph, node->name)->text;
        else if (!gap->place.count)
            buffer_add_text(&gap->place, graph_name(graph, node->name)->text);
    }
    if (!gap->place.count)
        add_python_line(gap, graph, thread, late, middle);
}

/* `awaited` is when the last work of another stream that it waited for had ended. */
static void explain(struct gap *gap, struct graph *graph, const struct actor *stream, uint32_t work,
                    int64_t awaited)
{
    const struct node *call = work_call(graph, stream, work);
    struct place launch = work_launch_place(graph, stream, work);
    gap->range = NULL;
    gap->place.count = 0;
    if (awaited > MAX(gap->time.from, launch.ts)) {
        gap->cause = "another stream";
    } else if (call && call->ts > gap->time.from) {
        gap->cause = "host late";
        find_host(gap, graph, graph_actor(graph, launch.actor),
                  (struct interval){gap->time.from, MAX(launch.ts, call->ts)});
    } else {
        bool is_brief = gap->time.to - MAX(gap->time.from, launch.ts) < LONGEST_LATENCY;
        gap->cause = is_brief || launch.ts > gap->time.from ? "launch latency" : "unknown";
    }
}

static void add_stream(struct tally *tally, const struct analysis_input *input, struct graph *graph,
                       const struct actor *stream)
{
    const struct catalog *catalog = &graph->store->catalog;
    char *title = device_title(catalog, stream->device);
    char *key = xformat("%s\n%" PRIu32, title, stream->track);
    struct gap gap = {{INT64_MIN}};
    int64_t awaited = INT64_MIN;
    size_t wait = 0;
    for (uint32_t work = 0; work < stream->nodes.count; work++) {
        for (; wait < stream->waits.count && stream->waits.items[wait].node == work; wait++)
            awaited = MAX(awaited, stream->waits.items[wait].cause.ts);
        if (!device_work_class(input, graph, stream, work))
            continue;
        gap.time.to = actor_node(stream, work)->ts;
        struct interval seen = interval_within(gap.time, graph->window);
        if (gap.time.from != INT64_MIN && seen.to > seen.from) {
            explain(&gap, graph, stream, work, awaited);
            double *sums = tally_find(tally, (const char *[]){key, gap.cause, gap.range,
                                                              buffer_text(&gap.place)})
                               ->sums;
            sums[IDLE] += (double)interval_length(seen);
            sums[GAPS]++;
            sums[STREAM_NUMBER] = (double)catalog_track(catalog, stream->track)->stream;
            if ((double)interval_length(seen) > sums[LONGEST]) {
                sums[LONGEST] = (double)interval_length(seen);
                sums[LONGEST_AT] = (double)seen.from;
            }
        }
        gap.time.from = MAX(gap.time.from, actor_node(stream, work)->end);
    }
    vec_free(&gap.place);
    free(title);
    free(key);
}

void report_gpu_idle_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Device", COLUMN_TEXT, 3, "its number and name"},
        {"Stream", COLUMN_PLAIN, 0, "its number"},
        {"Cause", COLUMN_TEXT, 0, "host late, another stream, launch latency or unknown"},
        {"Idle (ns)", COLUMN_NS, 0, "the sum of the gaps"},
        {"Gaps", COLUMN_COUNT, 1, "their number"},
        {"Longest (ns)", COLUMN_NS, 4, "of them"},
        {"Longest At (ns)", COLUMN_TIMESTAMP, 5, "where that one began"},
        {"Range", COLUMN_TEXT, 0, "the innermost that a late host was in for half of the time"},
        {"Host", COLUMN_TEXT, 2, "likewise its call or function, or else its sampled Python line"},
    };
    struct tally tally = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct graph *graph = graph_read_ranks_apart(input->stores[i], input->window);
        vec_each (stream, &graph->streams)
            add_stream(&tally, input, graph, graph_actor(graph, *stream));
        graph_free(graph);
    }
    tally_sort(&tally);
    sink->begin(sink, columns, COUNT_OF(columns));
    bool wants_more = true;
    vec_each (row, &tally.rows) {
        char *device =
            xformat("%.*s", (int)(strrchr(row->texts[0], '\n') - row->texts[0]), row->texts[0]);
        struct cell cells[] = {
            cell_text(device),
            cell_rounded(row->sums[STREAM_NUMBER]),
            cell_text(row->texts[1]),
            cell_rounded(row->sums[IDLE]),
            cell_rounded(row->sums[GAPS]),
            cell_rounded(row->sums[LONGEST]),
            cell_rounded(row->sums[LONGEST_AT]),
            cell_unless_empty(row->texts[2]),
            cell_unless_empty(row->texts[3]),
        };
        wants_more = wants_more && sink->row(sink, cells);
        free(device);
    }
    sink->end(sink);
    tally_free(&tally);
}
