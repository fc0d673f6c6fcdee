/* What the viewer reads from the summary trees and roll-ups, against a plain scan. */
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "analysis/timeline/counter_stats.h"
#include "analysis/timeline/event.h"
#include "analysis/timeline/event_list.h"
#include "analysis/timeline/tile.h"
#include "model/device.h"

enum { KERNELS = 20, STREAMS = 2, WORK = 12 * CHUNK_ROWS, SPANS = 5 * CHUNK_ROWS };

static struct outline *outline;

/* Over six orders of magnitude, so that every level has both wide and narrow ones. */
static int64_t random_length(uint64_t *random)
{
    return random_time(random, random_below(random, 200) ? 300 : 1 << random_below(random, 21));
}

static void add_device_work(struct model *model, uint32_t process, uint64_t *random)
{
    struct context *context = context_create(device_create(model, process, "test", 0, NULL), 1);
    for (int number = 0; number < STREAMS; number++) {
        struct stream *stream = stream_create(context, number, true);
        for (int64_t ts = -5000000, left = WORK; left--;) {
            char name[16];
            snprintf(name, sizeof name, "kernel_%c", (char)('a' + random_below(random, KERNELS)));
            struct work_type type = {KIND_KERNEL, name};
            if (!random_below(random, 20))
                type = (struct work_type){KIND_MEMCPY, NULL, MEMORY_PINNED, MEMORY_DEVICE};
            struct event event = {.ts = ts + random_length(random), .dur = random_length(random)};
            ts = stream_add_work(stream, &type, event).end;
        }
    }
}

static int build_report(void **state)
{
    (void)state;
    int fd;
    uint64_t random = 4;
    struct model *model = scratch_model(&fd);
    uint32_t process = model_add_process(model, 1, "p");
    uint32_t thread = model_add_thread(model, process, 1, "t");
    uint32_t counter = model_add_counter(model, process, "level", "");
    add_device_work(model, process, &random);
    int64_t ts = 0;
    for (int i = 0; i < SPANS; i++) {
        struct event event = {thread, .kind = KIND_RANGE, .ts = random_time(&random, 10000000)};
        event.label = model_label(model, (struct label){.name = i % 3 ? "common" : "Rare"});
        event.dur = random_length(&random);
        model_span(model, &event);
        event.ts = ts += 1 + random_length(&random);
        event.dur = 0;
        model_instant(model, &event);
        model_counter(model, counter, ts, (double)random_time(&random, 2000) - 1000);
    }
    outline = outline_create(finish_and_open(model, fd));
    return 0;
}

static int free_report(void **state)
{
    (void)state;
    struct store *store = outline->store;
    outline_free(outline);
    store_close(store);
    return 0;
}

static int compare_starts(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->id, b->id);
}

static bool belongs_on(const struct strip *strip, const struct row *row)
{
    bool is_copy = row->kind == KIND_MEMCPY;
    return outline_row_holds(outline, strip->row, event_track(row->id)) &&
           (strip->lane == NO_VALUE || strip->lane == row->depth) &&
           (strip->layer == NO_VALUE || is_copy == (strip->layer == LAYER_MEMORY));
}

/* From the events themselves, and not from the strip's sources. */
static struct batch scan_strip(const struct strip *strip)
{
    static const enum shape shapes[] = {SHAPE_SPAN, SHAPE_INSTANT, SHAPE_COUNTER};
    struct batch all = read_rows(outline->store, shapes[strip->type]);
    size_t kept = 0;
    vec_each (row, &all.rows)
        if (belongs_on(strip, row))
            all.rows.items[kept++] = *row;
    all.rows.count = kept;
    vec_sort(&all.rows, compare_starts);
    return all;
}

/* One of each kind of row will do, and keeps this quick. */
static void each_strip(enum strip_type type,
                       void (*check)(const struct strip *, const struct batch *, uint64_t *))
{
    uint64_t random = 7;
    struct interner seen = {0};
    for (uint32_t id = 1; id < outline->strips.count; id++) {
        const struct strip *strip = outline_strip(outline, id);
        char key[64];
        bool is_new;
        snprintf(key, sizeof key, "%s %d %d", outline->rows.items[strip->row].kind, strip->layer,
                 MIN(strip->lane, 1));
        if (strip->type != type || (interner_add(&seen, key, strlen(key), &is_new), !is_new))
            continue;
        struct batch rows = scan_strip(strip);
        REQUIRE(rows.rows.count);
        check(strip, &rows, &random);
        batch_free(&rows);
    }
    assert_true(seen.entries.count);
    interner_free(&seen);
}

static struct tile random_tile(const struct strip *strip, const struct batch *rows, int level,
                               uint64_t *random)
{
    int64_t ts = rows->rows.items[random_below(random, rows->rows.count)].ts;
    struct tile tile = {level, ts & -((int64_t)TILE_BINS << level)};
    tile_fill(&tile, outline->store, strip);
    return tile;
}

struct scanned {
    int64_t starts_before[TILE_BINS + 1];
    int64_t busy, longest, listed, listed_sum;
};

static struct scanned scan_tile(const struct tile *tile, const struct batch *rows)
{
    struct scanned found = {0};
    int64_t width = INT64_C(1) << tile->level, end = tile->start + TILE_BINS * width;
    vec_each (row, &rows->rows) {
        if (row->ts >= end || (row->ts < tile->start && row_end(row) <= tile->start))
            continue;
        if (row->dur >= TILE_LISTED_BINS * width) {
            found.listed++;
            found.listed_sum += row->ts * 31 + row->dur * 7 + row->label + (int64_t)row->id;
            continue;
        }
        found.busy += MIN(row_end(row), end) - MAX(row->ts, tile->start);
        if (row->ts >= tile->start) {
            found.starts_before[(row->ts - tile->start) / width + 1]++;
            found.longest = MAX(found.longest, row->dur);
        }
    }
    for (int bin = 0; bin < TILE_BINS; bin++)
        found.starts_before[bin + 1] += found.starts_before[bin];
    return found;
}

/* Totals are exact. An event may be counted one bin from its own. */
static void check_events(const struct strip *strip, const struct batch *rows, uint64_t *random)
{
    for (int round = 0; round < 4 * 30; round++) {
        struct tile tile = random_tile(strip, rows, round / 4, random);
        struct scanned expected = scan_tile(&tile, rows);
        int64_t count = 0, longest = 0, listed_sum = 0;
        double busy = 0;
        for (int bin = 0; bin < TILE_BINS; bin++) {
            count += tile.bins[bin].count;
            busy += tile.bins[bin].busy;
            longest = MAX(longest, tile.bins[bin].longest);
            assert_in_range(count, expected.starts_before[bin],
                            expected.starts_before[MIN(bin + 2, TILE_BINS)]);
            if (expected.starts_before[bin + 1] > expected.starts_before[bin])
                assert_true(tile.bins[bin].is_used);
        }
        vec_each (span, &tile.spans)
            listed_sum += span->ts * 31 + span->dur * 7 + span->look.label + (int64_t)span->id;
        assert_int_equal(count, expected.starts_before[TILE_BINS]);
        assert_int_equal(llround(busy), expected.busy);
        assert_int_equal(longest, expected.longest);
        assert_int_equal(tile.spans.count, expected.listed);
        assert_int_equal(listed_sum, expected.listed_sum);
        vec_free(&tile.spans);
    }
}

TEST(tiles_of_spans_and_marks_agree_with_a_scan)
{
    size_t rollups = 0;
    series_each (series, store_all_series(outline->store))
        rollups += series->shape == SHAPE_ROLLUP;
    assert_true(rollups > 0);
    each_strip(STRIP_SPANS, check_events);
    each_strip(STRIP_MARKS, check_events);
}

static void check_values(const struct strip *strip, const struct batch *rows, uint64_t *random)
{
    for (int round = 0; round < 4 * 30; round++) {
        struct tile tile = random_tile(strip, rows, round / 4, random);
        double before = NAN, low = INFINITY, high = -INFINITY, last[TILE_BINS] = {0};
        vec_each (row, &rows->rows) {
            int64_t bin = (row->ts - tile.start) >> tile.level;
            before = bin < 0 ? row->number : before;
            if (bin < 0 || bin >= TILE_BINS)
                continue;
            assert_true(tile.bins[bin].low <= row->number && row->number <= tile.bins[bin].high);
            low = fmin(low, row->number);
            high = fmax(high, row->number);
            last[bin] = row->number;
        }
        assert_true(tile.before == before || (isnan(before) && isnan(tile.before)));
        for (int bin = 0; bin < TILE_BINS; bin++) {
            const struct bin *found = &tile.bins[bin];
            assert_true(!found->is_used || (found->low >= low && found->high <= high));
            if (found->is_used && bin + 1 < TILE_BINS && !found[1].is_used)
                assert_true(found->last == last[bin]);
        }
    }
}

TEST(tiles_of_counters_hold_every_value_and_the_one_that_lasts)
{
    each_strip(STRIP_COUNTER, check_values);
}

static void check_totals(const struct strip *strip, const struct batch *rows, uint64_t *random)
{
    for (int round = 0; round < 30; round++) {
        int64_t from = outline->start + random_time(random, outline->end - outline->start);
        int64_t to = from + random_time(random, INT64_C(2) << round), count = 0, busy = 0;
        int64_t covered = 0, reached = from;
        vec_each (row, &rows->rows)
            if (row->ts <= to && row_end(row) >= from) {
                count++;
                busy += MIN(row_end(row), to) - MAX(row->ts, from);
                covered += MAX(MIN(row_end(row), to) - MAX(row->ts, reached), 0);
                reached = MAX(reached, row_end(row));
            }
        struct summary total = strip_total(outline->store, strip, from, to);
        assert_int_equal(total.count, count);
        assert_int_equal(total.busy, busy);
        assert_int_equal(strip_coverage(outline->store, strip, from, to, &total), covered);
    }
}

TEST(a_selection_counts_only_the_time_within_it)
{
    each_strip(STRIP_SPANS, check_totals);
}

static void check_steps(const struct strip *strip, const struct batch *rows, uint64_t *random)
{
    for (int round = 0; round < 40; round++) {
        const struct row *row = &rows->rows.items[random_below(random, rows->rows.count)];
        struct found_event found, back;
        assert_true(event_pick(outline->store, strip, row->ts + row->dur / 2, 0, &found));
        assert_true(found.row.ts <= row_end(row) && row_end(&found.row) >= row->ts);
        assert_true(belongs_on(strip, &found.row));
        assert_int_equal(found.series->shape, SHAPE_SPAN);
        if (!event_beside(outline->store, &strip->sources, row, true, &found)) {
            assert_int_equal(row->ts, vec_last(&rows->rows).ts);
            continue;
        }
        assert_in_range(found.row.ts - row->ts, 0,
                        row[1].ts == row->ts ? INT32_MAX : row[1].ts - row->ts);
        assert_true(event_beside(outline->store, &strip->sources, &found.row, false, &back));
        assert_int_equal(back.row.id, row->id);
    }
}

TEST(events_are_found_under_the_pointer_and_beside_each_other)
{
    each_strip(STRIP_SPANS, check_steps);
}

/* Keeps the cells that are numbers. */
struct numbers {
    struct table_sink sink;
    size_t columns;
    VEC(struct cell) cells;
};

static void begin_numbers(struct table_sink *sink, const struct column *columns, size_t count)
{
    (void)columns;
    ((struct numbers *)sink)->columns = count;
}

static bool keep_numbers(struct table_sink *sink, const struct cell *cells)
{
    struct numbers *numbers = (struct numbers *)sink;
    for (size_t i = 0; i < numbers->columns; i++)
        *vec_push(&numbers->cells) = cells[i];
    return true;
}

static void end_numbers(struct table_sink *sink)
{
    (void)sink;
}

#define NUMBERS \
    ((struct numbers){{.begin = begin_numbers, .row = keep_numbers, .end = end_numbers}})

static int compare_listed(const void *left, const void *right, void *context)
{
    const struct event_query *query = context;
    const struct row *a = left, *b = right;
    int order = query->order == ORDER_START ? compare_starts(a, b)
                : query->order == ORDER_DURATION
                    ? COMPARE(a->dur, b->dur)
                    : strcmp(store_label(outline->store, a->label).name,
                             store_label(outline->store, b->label).name);
    return !order ? compare_starts(a, b) : query->descends ? -order : order;
}

TEST(pages_of_events_agree_with_a_sort)
{
    uint64_t random = 9;
    struct batch all = read_rows(outline->store, SHAPE_SPAN);
    struct batch instants = read_rows(outline->store, SHAPE_INSTANT);
    vec_each (row, &instants.rows)
        *vec_push(&all.rows) = *row;
    for (int round = 0; round < 36; round++) {
        int64_t from = random_time(&random, 10000000);
        struct event_query query = {
            filter_by_time(from, from + random_time(&random, 3000000)),
            .text = (const char *[]){"", "rARE", "nel_c"}[round / 6 % 3],
            .order = (enum event_order)(round % 3),
            .descends = round % 2,
            .skipped = random_below(&random, 30),
            .limit = 50,
        };
        VEC(struct row) expected = {0};
        vec_reserve(&expected, 1);
        vec_each (row, &all.rows)
            if (filter_passes(&query.window, row) &&
                strcasestr(store_label(outline->store, row->label).name, query.text))
                *vec_push(&expected) = *row;
        qsort_r(expected.items, expected.count, sizeof *expected.items, compare_listed, &query);
        struct numbers page = NUMBERS;
        event_list_write(outline, &query, &page.sink);
        size_t count = MIN(query.limit, expected.count - MIN(expected.count, query.skipped));
        REQUIRE(page.cells.count == count * page.columns);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(page.cells.items[(i + 1) * page.columns - 1].integer,
                             expected.items[query.skipped + i].id);
        assert_int_equal(event_list_count(outline, &query), expected.count);
        vec_free(&page.cells);
        vec_free(&expected);
    }
    batch_free(&all);
    batch_free(&instants);
}

TEST(a_counter_has_the_mean_over_time_of_the_values_that_hold)
{
    int fd;
    struct model *model = scratch_model(&fd);
    uint32_t counter = model_add_counter(model, model_add_process(model, 1, "p"), "level", "");
    static const int points[][2] = {{0, 100}, {10, 8}, {40, 2}, {50, 5}, {90, -100}};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        model_counter(model, counter, points[i][0], points[i][1]);
    struct store *store = finish_and_open(model, fd);
    struct outline *own = outline_create(store);
    struct numbers table = NUMBERS;
    counter_stats_write(own, filter_by_time(20, 60), &table.sink);
    REQUIRE(table.cells.count == table.columns);
    assert_true(table.cells.items[2].real == 2);
    assert_true(table.cells.items[3].real == (20 * 8 + 10 * 2 + 10 * 5) / 40.0);
    assert_true(table.cells.items[4].real == 8);
    vec_free(&table.cells);
    outline_free(own);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(tiles_of_spans_and_marks_agree_with_a_scan),
        RUN(tiles_of_counters_hold_every_value_and_the_one_that_lasts),
        RUN(a_selection_counts_only_the_time_within_it),
        RUN(events_are_found_under_the_pointer_and_beside_each_other),
        RUN(pages_of_events_agree_with_a_sort),
        RUN(a_counter_has_the_mean_over_time_of_the_values_that_hold),
    };
    return cmocka_run_group_tests(tests, build_report, free_report);
}
