/* Device and pinned memory by the call that allocated it. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/allocations.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { AT_PEAK, ALLOCATED, NEVER_FREED, ALLOCATIONS, UNFREED, REFUSALS };

struct adding {
    struct tally calls;
    struct store *store;
    const char *pool;
    char pid[24];
};

static void add(void *context, enum allocation_fate fate, const struct allocation *allocation)
{
    struct adding *adding = context;
    const char *name = store_label(adding->store, allocation->label).name;
    double *sums =
        tally_find(&adding->calls, (const char *[TALLY_TEXTS]){name, adding->pool, adding->pid})
            ->sums;
    sums[AT_PEAK] += fate == FATE_AT_PEAK ? allocation->bytes : 0;
    sums[ALLOCATED] += fate == FATE_ALLOCATED ? allocation->bytes : 0;
    sums[NEVER_FREED] += fate == FATE_NEVER_FREED ? allocation->bytes : 0;
    sums[ALLOCATIONS] += fate == FATE_ALLOCATED;
    sums[UNFREED] += fate == FATE_NEVER_FREED;
    sums[REFUSALS] += fate == FATE_REFUSED;
}

void report_memory_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"At Peak (MB)", COLUMN_BYTES, 0, "live when the process's pool was fullest"},
        {"Allocated (MB)", COLUMN_BYTES, 0, "the sizes of all allocations"},
        {"Allocations", COLUMN_COUNT, 1, "how many those were"},
        {"Never Freed (MB)", COLUMN_BYTES, 0, "live at the end of the run, or of the window"},
        {"Unfreed", COLUMN_COUNT, 3, "how many those were"},
        {"Failed", COLUMN_COUNT, 0, "how many allocations were refused"},
        {"PID", COLUMN_PLAIN, 2, "the process"},
        {"Pool", COLUMN_TEXT, 0, "device or pinned memory"},
        {"Name", COLUMN_TEXT, 0, "the function that allocated"},
    };
    struct adding adding = {0};
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i])) {
            if (!series_has_allocations(series))
                continue;
            adding.store = input->stores[i];
            const struct track *pool = allocations_pool(adding.store, series);
            adding.pool = pool->name;
            snprintf(adding.pid, sizeof adding.pid, "%" PRId64, pool->pid);
            allocations_visit(adding.store, series, input->window, add, &adding);
        }
    tally_sort(&adding.calls);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &adding.calls.rows) {
        struct cell cells[] = {
            cell_rounded(row->sums[AT_PEAK]),
            cell_rounded(row->sums[ALLOCATED]),
            cell_rounded(row->sums[ALLOCATIONS]),
            cell_rounded(row->sums[NEVER_FREED]),
            cell_rounded(row->sums[UNFREED]),
            cell_rounded(row->sums[REFUSALS]),
            cell_if_known(strtoll(row->texts[2], NULL, 10)),
            cell_text(row->texts[1]),
            cell_text(row->texts[0]),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    tally_free(&adding.calls);
}
