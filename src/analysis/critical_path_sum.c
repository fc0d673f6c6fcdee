#include "analysis/path/ledger.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { CRITICAL, WAITING };

static double *sums_of(struct tally *tally, const struct analysis_input *input,
                       const struct path_name *name)
{
    const char *text = input->short_names ? name->shown : name->text;
    return tally_find(tally, (const char *[TALLY_TEXTS]){text, path_kind_name(name)})->sums;
}

static void add_report(struct tally *tally, const struct analysis_input *input, struct store *store)
{
    struct graph *graph = graph_read(store, input->window);
    struct path path = path_find(graph);
    struct ledger ledger = {0};
    path_visit(&path, graph->window, ledger_visit, &ledger);
    vec_each (entry, &ledger.entries)
        sums_of(tally, input, graph_name(graph, entry->name))[CRITICAL] += (double)entry->time;

    double *waited = xcalloc(graph->names.all.count, sizeof *waited);
    vec_each (thread, &graph->actors)
        vec_each (wait, &thread->waits)
            if (thread->type == ACTOR_THREAD && wait->type != WAIT_TO_START &&
                (wait == &vec_last(&thread->waits) || wait[1].until != wait->until))
                waited[wait->node == NONE ? NAME_OTHER : actor_node(thread, wait->node)->name] +=
                    (double)interval_length(interval_within(
                        (struct interval){wait->since, wait->cause.ts}, graph->window));
    for (uint32_t name = 0; name < graph->names.all.count; name++)
        if (waited[name] > 0)
            sums_of(tally, input, graph_name(graph, name))[WAITING] += waited[name];
    free(waited);
    ledger_free(&ledger);
    path_free(&path);
    graph_free(graph);
}

void report_critical_path_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Name", COLUMN_TEXT, 0, "of the spans; after \"Other: \", a sampled function"},
        {"Kind", COLUMN_TEXT, 1, "of the spans, or gap for a stream's time between work"},
        {"Critical Time (ns)", COLUMN_NS, 0, "on the path"},
        {"Waiting Time (ns)", COLUMN_NS, 0,
         "blocked by another thread or a device, over all threads"},
    };
    struct tally tally = {0};
    for (size_t i = 0; i < input->store_count; i++)
        add_report(&tally, input, input->stores[i]);
    tally_sort(&tally);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &tally.rows)
        if (!sink->row(sink, (struct cell[]){cell_text(row->texts[0]), cell_text(row->texts[1]),
                                             cell_rounded(row->sums[CRITICAL]),
                                             cell_rounded(row->sums[WAITING])}))
            break;
    sink->end(sink);
    tally_free(&tally);
}
