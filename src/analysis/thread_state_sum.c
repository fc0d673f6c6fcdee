/* Where each thread's time went. */
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { RUNNING, UNSCHEDULED, IN_OS_CALL, WAITING, STATE_COUNT };

struct thread_times {
    const struct track *thread;
    int64_t times[STATE_COUNT], runs;
    bool is_estimated;
};

/* Nsight Systems has further ways of waiting. */
static int state_named(const char *name)
{
    static const char *const names[][2] = {{"Running", "Possibly running"},
                                           {"Unscheduled", "Unscheduled"},
                                           {"In an OS call", "OS runtime"}};
    int state = 0;
    while (state < WAITING && strcmp(name, names[state][0]) != 0 &&
           strcmp(name, names[state][1]) != 0)
        state++;
    return state;
}

static void add_states(struct thread_times *sums, struct store *store, const struct series *series,
                       struct filter window)
{
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    cursor.skips_args = true;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        if (row->kind != KIND_THREAD_STATE)
            continue;
        const char *name = store_label(store, row->label).name;
        int state = state_named(name);
        int64_t within =
            wrapping_sub(MIN(row_end(row), window.max_ts), MAX(row->ts, window.min_end));
        sums->times[state] = wrapping_add(sums->times[state], within);
        sums->runs += state == RUNNING;
        sums->is_estimated |= strncmp(name, "Possibly", strlen("Possibly")) == 0;
    }
    cursor_close(&cursor);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_times *a = left, *b = right;
    return a->times[RUNNING] != b->times[RUNNING] ? COMPARE(b->times[RUNNING], a->times[RUNNING])
                                                  : COMPARE(a->thread->id, b->thread->id);
}

static bool write_thread(const struct thread_times *sums, struct table_sink *sink)
{
    double all = 0;
    for (int state = 0; state < STATE_COUNT; state++)
        all += (double)sums->times[state];
    struct cell cells[] = {
        cell_share((double)sums->times[RUNNING], all),
        cell_int(sums->times[RUNNING]),
        cell_if_known(sums->is_estimated ? -1 : sums->times[UNSCHEDULED]),
        cell_if_known(sums->is_estimated ? -1 : sums->times[IN_OS_CALL]),
        cell_int(sums->times[WAITING]),
        cell_int(sums->runs),
        cell_text(sums->is_estimated ? "OS calls" : "switches"),
        cell_if_known(sums->thread->pid),
        cell_if_known(sums->thread->tid),
        cell_text(sums->thread->name),
    };
    return !(all > 0) || sink->row(sink, cells);
}

void report_thread_state_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Running (%)", COLUMN_PERCENT, 0, "share of the thread's own time"},
        {"Running (ns)", COLUMN_NS, 0, "on a CPU"},
        {"Unscheduled (ns)", COLUMN_NS, 0, "ready to run, while others had the CPUs"},
        {"In OS Call (ns)", COLUMN_NS, 0, "asleep within a traced call"},
        {"Waiting (ns)", COLUMN_NS, 0, "asleep otherwise"},
        {"Runs", COLUMN_COUNT, 3, "how often it came onto a CPU"},
        {"From", COLUMN_TEXT, 1, "the kernel's switches; or OS calls, which gives an estimate"},
        {"PID", COLUMN_PLAIN, 2, "the process"},
        {"TID", COLUMN_PLAIN, 0, "the thread"},
        {"Thread", COLUMN_TEXT, 0, "its name"},
    };
    VEC(struct thread_times) threads = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct store *store = input->stores[i];
        series_each (series, store_all_series(store)) {
            if (!series_has_spans(store, series, KIND_BIT(KIND_THREAD_STATE)))
                continue;
            uint32_t id = track_ancestor(&store->catalog, series->track, "thread");
            const struct track *thread = catalog_track(&store->catalog, id ? id : series->track);
            if (!threads.count || vec_last(&threads).thread != thread)
                *vec_push(&threads) = (struct thread_times){thread};
            add_states(&vec_last(&threads), store, series, input->window);
        }
    }
    vec_sort(&threads, compare_threads);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (sums, &threads)
        if (!write_thread(sums, sink))
            break;
    sink->end(sink);
    vec_free(&threads);
}
