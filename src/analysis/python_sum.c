/* Python functions, as pstats lists them. */
#include "analysis/python/profile.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

static struct cell cell_per_call(double ns, int64_t calls)
{
    return calls > 0 ? cell_real(ns / (double)calls) : cell_text(NULL);
}

void report_python_sum(const struct analysis_input *input, struct table_sink *sink)
{
    enum { EMPTY = 6 }; /* the first columns that a narrow terminal drops */
    struct python_profile profile;
    python_profile_compute(&profile, input, PYTHON_WITHOUT_CALLERS);
    const struct column columns[] = {
        {"Self (%)", COLUMN_PERCENT, 0, "share of all the self time"},
        {"Self Time (ns)", COLUMN_NS, 0, "wall time in the function itself: pstats' tottime"},
        {"Total Time (ns)", COLUMN_NS, 0,
         "the same with all that it called, once under recursion: cumtime"},
        {"Calls", COLUMN_COUNT, profile.is_sampled ? EMPTY : 0, "ncalls; samples do not tell it"},
        {"Primitive Calls", COLUMN_COUNT, 4, "those that were not within another of its calls"},
        {"Self/Call (ns)", COLUMN_NS, 5, "self time for each call"},
        {"Total/Call (ns)", COLUMN_NS, 5, "total time for each primitive call"},
        {"Samples", COLUMN_COUNT, profile.is_sampled ? 3 : EMPTY,
         "how many found the thread in the function itself"},
        {"File", COLUMN_TEXT, 0, "its source, or ~ if it has none, like a built-in function"},
        {"Line", COLUMN_PLAIN, 2, "its first line"},
        {"Function", COLUMN_TEXT, 0, "its name"},
    };
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (each, &profile.functions) {
        const struct python_function *function = *each;
        struct python_totals totals = function->totals;
        if (profile.is_sampled)
            totals.calls = totals.primitive_calls = NO_VALUE;
        struct cell cells[] = {
            cell_share(totals.self_ns, profile.whole_ns),
            cell_rounded(totals.self_ns),
            cell_rounded(totals.total_ns),
            cell_if_known(totals.calls),
            cell_if_known(totals.primitive_calls),
            cell_per_call(totals.self_ns, totals.calls),
            cell_per_call(totals.total_ns, totals.primitive_calls),
            cell_if_known(profile.is_sampled ? function->own_samples : NO_VALUE),
            cell_text(function->place.file),
            cell_int(function->place.line),
            cell_text(function->place.name),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    python_profile_free(&profile);
}
