/* Waits for locks, and the OS calls that were only counted. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/reports.h"
#include "analysis/span_args.h"
#include "analysis/tally.h"

enum { TIME, WAITS, LONGEST };
enum { CALL, ADDRESS, PID };

static bool waits_for_lock(const char *name)
{
    static const char *const beginnings[] = {"pthread_mutex_", "pthread_rwlock_", "pthread_cond_",
                                             "pthread_barrier_", "sem_"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0)
            return strstr(name, "wait") || (strstr(name, "lock") && !strstr(name, "unlock"));
    return false;
}

/* The innermost function that is not the standard library's own way of locking. */
static void add_caller(struct buffer *out, struct store *store, uint32_t stack)
{
    static const char *const wrappers[] = {"std::", "__gthread_", "pthread_", "sem_"};
    struct frame frame;
    for (bool is_wrapper = true; is_wrapper && store_frame(store, stack, &frame);
         stack = frame.parent) {
        out->count = 0;
        frame_add_name(out, store, &frame);
        is_wrapper = false;
        for (size_t i = 0; i < COUNT_OF(wrappers); i++)
            is_wrapper |= strncmp(buffer_text(out), wrappers[i], strlen(wrappers[i])) == 0;
    }
}

struct lock_adding {
    struct tally locks;
    VEC(struct buffer) callers; /* by a row's mark, from 1 */
    struct span_args args;
};

static void add_waits(struct lock_adding *adding, struct store *store, const struct series *series,
                      struct filter window)
{
    char pid[24], address[24];
    snprintf(pid, sizeof pid, "%" PRId64, catalog_track(&store->catalog, series->track)->pid);
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    for (const struct row *row; (row = cursor_next(&cursor));) {
        if (row->kind != KIND_OS || !waits_for_lock(store_label(store, row->label).name))
            continue;
        struct cell object;
        span_args_read(&adding->args, &cursor, row, &object);
        *address = '\0';
        if (object.type == CELL_INT)
            snprintf(address, sizeof address, "0x%" PRIx64, object.integer);
        struct tally_row *lock = tally_find(
            &adding->locks,
            (const char *[TALLY_TEXTS]){store_label(store, row->label).name, address, pid});
        lock->sums[TIME] += (double)row->dur;
        lock->sums[WAITS]++;
        if (!lock->mark) {
            *vec_push(&adding->callers) = (struct buffer){0};
            lock->mark = adding->callers.count;
        }
        if ((double)row->dur > lock->sums[LONGEST]) {
            lock->sums[LONGEST] = (double)row->dur;
            add_caller(&adding->callers.items[lock->mark - 1], store, row->stack);
        }
    }
    cursor_close(&cursor);
}

void report_lock_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Time (%)", COLUMN_PERCENT, 0, "share of the table's total"},
        {"Total Time (ns)", COLUMN_NS, 0, "how long threads waited for it, added up"},
        {"Waits", COLUMN_COUNT, 0, "how often they did, from --osrt-threshold"},
        {"Avg (ns)", COLUMN_NS, 3, "mean wait"},
        {"Max (ns)", COLUMN_NS, 2, "longest wait"},
        {"PID", COLUMN_PLAIN, 4, "the process"},
        {"Address", COLUMN_TEXT, 1, "of the lock, condition, semaphore or barrier"},
        {"Name", COLUMN_TEXT, 0, "the function that waited"},
        {"Caller", COLUMN_TEXT, 0, "where the longest wait was made, if it has a stack"},
    };
    struct lock_adding *adding = NEW(struct lock_adding);
    adding->args.keys = (const char *[]){"address"};
    adding->args.count = 1;
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_spans(input->stores[i], series, KIND_BIT(KIND_OS)))
                add_waits(adding, input->stores[i], series, input->window);
    double whole = tally_sort(&adding->locks);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (lock, &adding->locks.rows) {
        struct cell cells[] = {
            cell_share(lock->sums[TIME], whole),
            cell_rounded(lock->sums[TIME]),
            cell_rounded(lock->sums[WAITS]),
            cell_real(lock->sums[TIME] / lock->sums[WAITS]),
            cell_rounded(lock->sums[LONGEST]),
            cell_if_known(strtoll(lock->texts[PID], NULL, 10)),
            cell_unless_empty(lock->texts[ADDRESS]),
            cell_text(lock->texts[CALL]),
            cell_unless_empty(buffer_text(&adding->callers.items[lock->mark - 1])),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    vec_each (caller, &adding->callers)
        vec_free(caller);
    vec_free(&adding->callers);
    tally_free(&adding->locks);
    free(adding);
}

bool series_counts_brief_calls(const struct store *store, const struct series *series)
{
    return series->shape == SHAPE_COUNTER &&
           track_ancestor(&store->catalog, series->track, "brief_calls");
}

static double count_until(struct store *store, const struct series *series, int64_t ts)
{
    struct row last;
    return store_last_row(store, series, filter_by_time(INT64_MIN, ts), &last) ? last.number : 0;
}

void report_osrt_brief_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Num Calls", COLUMN_COUNT, 0, "how many there were; in a window, to a tenth of a second"},
        {"Name", COLUMN_TEXT, 0, "the function"},
    };
    struct tally calls = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct store *store = input->stores[i];
        series_each (series, store_all_series(store)) {
            if (!series_counts_brief_calls(store, series))
                continue;
            double count = count_until(store, series, input->window.max_ts) -
                           count_until(store, series, input->window.min_end);
            const char *name = catalog_track(&store->catalog, series->track)->name;
            if (count > 0)
                tally_find(&calls, (const char *[TALLY_TEXTS]){name})->sums[0] += count;
        }
    }
    tally_sort(&calls);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &calls.rows)
        if (!sink->row(sink, (struct cell[]){cell_rounded(row->sums[0]), cell_text(row->texts[0])}))
            break;
    sink->end(sink);
    tally_free(&calls);
}
