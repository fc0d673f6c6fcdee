#include "analysis/answer/steps.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

void report_step_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Kind", COLUMN_TEXT, 0, "of step"},
        {"Steps", COLUMN_COUNT, 0, "after the warm-up"},
        {"Warm-up", COLUMN_COUNT, 2, "slow ones at the start"},
        {"Slow", COLUMN_COUNT, 1, "later ones that stand out"},
        {"Avg (ns)", COLUMN_NS, 3, "their mean time"},
        {"Med (ns)", COLUMN_NS, 0, "their median"},
        {"Min (ns)", COLUMN_NS, 4, "the shortest"},
        {"Max (ns)", COLUMN_NS, 0, "the longest"},
        {"StdDev (ns)", COLUMN_NS, 0, "their sample deviation"},
    };
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < input->store_count; i++) {
        struct graph *graph = graph_read(input->stores[i], input->window);
        struct path path = path_find(graph);
        struct steps steps = steps_find(&path);
        vec_each (kind, &steps.kinds)
            sink->row(sink,
                      (struct cell[]){cell_text(kind->name), cell_int((int64_t)kind->count),
                                      cell_int((int64_t)kind->warm_up_count),
                                      cell_int((int64_t)kind->slow_count), cell_real(kind->mean),
                                      cell_real(kind->median), cell_rounded(kind->shortest),
                                      cell_rounded(kind->longest), cell_real(kind->deviation)});
        steps_free(&steps);
        path_free(&path);
        graph_free(graph);
    }
    sink->end(sink);
}
