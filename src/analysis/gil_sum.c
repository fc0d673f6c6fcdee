/* Who had Python's global lock, and who lost time to it or to the collector. */
#include "analysis/reports.h"
#include "analysis/tally.h"
#include "model/python.h"
#include "model/report.h"

struct thread_times {
    const struct track *thread;
    int64_t held, holds, waited, waits, longest_wait, collecting, collections;
};

bool series_shows_gil_or_collector(const struct store *store, const struct series *series)
{
    const char *kind = store->catalog.tracks.items[series->track].kind;
    return series->shape == SHAPE_SPAN &&
           (strcmp(kind, GIL_ROW) == 0 || strcmp(kind, COLLECTOR_ROW) == 0);
}

static void add_spans(struct thread_times *sums, struct store *store, const struct series *series,
                      struct filter window)
{
    bool is_gil = strcmp(store->catalog.tracks.items[series->track].kind, GIL_ROW) == 0;
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    cursor.skips_args = true;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        const char *name = store_label(store, row->label).name;
        int64_t within =
            wrapping_sub(MIN(row_end(row), window.max_ts), MAX(row->ts, window.min_end));
        if (!is_gil) {
            sums->collecting = wrapping_add(sums->collecting, within);
            sums->collections++;
        } else if (strcmp(name, GIL_HOLDING) == 0) {
            sums->held = wrapping_add(sums->held, within);
            sums->holds++;
        } else {
            sums->waited = wrapping_add(sums->waited, within);
            sums->waits += strcmp(name, GIL_WAITING) == 0;
            sums->longest_wait = MAX(sums->longest_wait, within);
        }
    }
    cursor_close(&cursor);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_times *a = left, *b = right;
    return a->waited != b->waited ? COMPARE(b->waited, a->waited)
                                  : COMPARE(a->thread->id, b->thread->id);
}

static bool write_thread(const struct thread_times *sums, struct table_sink *sink)
{
    struct cell cells[] = {
        cell_int(sums->waited),
        cell_int(sums->waits),
        cell_int(sums->longest_wait),
        cell_if_known(sums->holds || sums->waits ? sums->held : -1),
        cell_int(sums->holds),
        cell_int(sums->collecting),
        cell_int(sums->collections),
        cell_if_known(sums->thread->pid),
        cell_if_known(sums->thread->tid),
        cell_text(sums->thread->name),
    };
    return !(sums->holds || sums->waits || sums->collections) || sink->row(sink, cells);
}

void report_gil_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Waited (ns)", COLUMN_NS, 0, "for the GIL, or to hand it over"},
        {"Waits", COLUMN_COUNT, 0, "how often it found the GIL taken"},
        {"Max Wait (ns)", COLUMN_NS, 2, "the longest wait"},
        {"Held (ns)", COLUMN_NS, 0, "with the GIL, once a second thread has wanted it"},
        {"Holds", COLUMN_COUNT, 3, "how often it took the GIL"},
        {"GC (ns)", COLUMN_NS, 0, "collecting garbage"},
        {"Collections", COLUMN_COUNT, 3, "how often it did"},
        {"PID", COLUMN_PLAIN, 1, "the process"},
        {"TID", COLUMN_PLAIN, 0, "the thread"},
        {"Thread", COLUMN_TEXT, 0, "its name"},
    };
    VEC(struct thread_times) threads = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct store *store = input->stores[i];
        size_t first = threads.count;
        vec_each (track, &store->catalog.tracks)
            *vec_push(&threads) = (struct thread_times){track};
        series_each (series, store_all_series(store))
            if (series_shows_gil_or_collector(store, series))
                add_spans(&threads.items[first + store->catalog.tracks.items[series->track].parent],
                          store, series, input->window);
    }
    vec_sort(&threads, compare_threads);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (sums, &threads)
        if (!write_thread(sums, sink))
            break;
    sink->end(sink);
    vec_free(&threads);
}
