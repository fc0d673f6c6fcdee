#include "analysis/device_time.h"
#include "analysis/reports.h"

/* Each takes in those before it, so their differences are what is exposed. */
enum { COMPUTE, WITH_COMMUNICATION, BUSY, UNION_COUNT };

struct unions {
    struct intervals of[UNION_COUNT];
    struct interval extent;
};

static void add_interval(struct unions *unions, size_t first, struct interval time)
{
    unions->extent =
        (struct interval){MIN(unions->extent.from, time.from), MAX(unions->extent.to, time.to)};
    for (size_t i = first; i < UNION_COUNT; i++)
        intervals_add(&unions->of[i], time);
}

static void add_stream(struct unions *unions, const struct analysis_input *input,
                       const struct graph *graph, const struct actor *stream)
{
    for (uint32_t work = 0; work < stream->nodes.count; work++) {
        unsigned class = device_work_class(input, graph, stream, work);
        struct interval time = interval_within(node_time(actor_node(stream, work)), graph->window);
        if (class && time.from <= time.to)
            add_interval(unions,
                         class & IS_COMMUNICATION ? WITH_COMMUNICATION
                         : class & IS_COPY        ? BUSY
                                                  : COMPUTE,
                         time);
    }
}

/* Frees the unions. */
static void write_row(struct table_sink *sink, const char *title, struct unions *unions,
                      struct unions *all)
{
    int64_t times[UNION_COUNT],
        total = unions->extent.from <= unions->extent.to ? interval_length(unions->extent) : -1;
    for (size_t i = 0; i < UNION_COUNT; i++) {
        intervals_settle(&unions->of[i]);
        times[i] = intervals_overlap(&unions->of[i], unions->extent);
        for (size_t k = 0; all && k < unions->of[i].count; k++)
            intervals_add(&all->of[i], unions->of[i].items[k]);
        vec_free(&unions->of[i]);
    }
    if (total < 0)
        return;
    if (all)
        add_interval(all, UNION_COUNT, unions->extent);
    sink->row(sink, (struct cell[]){cell_text(title), cell_int(total), cell_int(times[BUSY]),
                                    cell_int(total - times[BUSY]), cell_int(times[COMPUTE]),
                                    cell_int(times[WITH_COMMUNICATION] - times[COMPUTE]),
                                    cell_int(times[BUSY] - times[WITH_COMMUNICATION])});
}

void report_gpu_time_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Device", COLUMN_TEXT, 0, "its number and name, or All"},
        {"Total (ns)", COLUMN_NS, 0, "from its first work's start to its last work's end"},
        {"Busy (ns)", COLUMN_NS, 0, "in which any work ran"},
        {"Idle (ns)", COLUMN_NS, 0, "the rest"},
        {"Compute (ns)", COLUMN_NS, 0, "in which work ran that is neither of the next two"},
        {"Exposed Comm (ns)", COLUMN_NS, 0, "of communication, with no compute beside it"},
        {"Exposed Memcpy (ns)", COLUMN_NS, 0, "of copies, with neither beside them"},
    };
    const struct unions none = {.extent = {INT64_MAX, INT64_MIN}};
    struct unions all = none;
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < input->store_count; i++) {
        struct graph *graph = graph_read_ranks_apart(input->stores[i], input->window);
        vec_each (device, &graph->store->catalog.tracks) {
            struct unions unions = none;
            if (!device->id || strcmp(device->kind, "device") != 0)
                continue;
            vec_each (stream, &graph->streams)
                if (graph_actor(graph, *stream)->device == device->id)
                    add_stream(&unions, input, graph, graph_actor(graph, *stream));
            char *title = device_title(&graph->store->catalog, device->id);
            write_row(sink, title, &unions, &all);
            free(title);
        }
        graph_free(graph);
    }
    write_row(sink, "All", &all, NULL);
    sink->end(sink);
}
