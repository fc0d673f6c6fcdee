#include "unit.h"

#include <stdio.h>

static int64_t random_value(uint64_t *random, unsigned bits)
{
    return (int64_t)(random_below(random, UINT64_MAX) >> (64 - bits));
}

static void expect_same_row(const struct batch *a, const struct batch *b, size_t index)
{
    struct row left = a->rows.items[index], right = b->rows.items[index];
    assert_int_equal(left.arg_count, right.arg_count);
    if (left.arg_count)
        assert_memory_equal(batch_args(a, &left), batch_args(b, &right),
                            left.arg_count * sizeof(struct arg));
    left.first_arg = right.first_arg = 0;
    assert_memory_equal(&left, &right, sizeof left);
}

TEST(any_rows_survive_their_encoding)
{
    struct codec codec = {0};
    uint64_t random = 1;
    for (unsigned round = 0; round < 256; round++) {
        struct batch rows = {0}, decoded = {0};
        unsigned bits = 1 + round % 64;
        uint64_t varying = random_below(&random, 1024);
#define FIELD(bit) (varying >> (bit)&1 ? random_value(&random, bits) : round % 3)
        for (size_t i = 0, count = 1 + random_below(&random, round % 2 ? 5 : 2000); i < count;
             i++) {
            struct row row = {FIELD(0), FIELD(1), FIELD(2), FIELD(3), .value = FIELD(4)};
            row.label = (uint32_t)FIELD(5);
            row.stack = (uint32_t)FIELD(6);
            row.kind = (uint8_t)FIELD(7);
            row.flags = (uint8_t)FIELD(8);
            row.arg_count = (uint16_t)(FIELD(9) & 3);
            struct arg args[3];
            for (size_t k = 0; k < COUNT_OF(args); k++)
                args[k] = (struct arg){(uint32_t)FIELD(0), round % 4, FIELD(1)};
            batch_add(&rows, &row, args);
        }
        struct chunk_head head = {round, 7, round % SHAPE_COUNT, 3, 99}, decoded_head;
        struct buffer bytes = {0};
        chunk_encode(&codec, &bytes, &head, &rows, 0);
        REQUIRE(chunk_decode(&codec, buffer_view(&bytes), &decoded_head, &decoded));
        assert_memory_equal(&head, &decoded_head, sizeof head);
        REQUIRE(decoded.rows.count == rows.rows.count);
        for (size_t i = 0; i < rows.rows.count; i++)
            expect_same_row(&rows, &decoded, i);
        bytes.count--;
        assert_false(chunk_decode(&codec, buffer_view(&bytes), &decoded_head, &decoded));
        vec_free(&bytes);
        batch_free(&rows);
        batch_free(&decoded);
    }
    codec_free(&codec);
}

/* Spans on one track, each up to `lateness` out of order. Gives them by id, without depths. */
static struct batch add_spans(struct model *model, size_t count, int64_t lateness, int64_t longest)
{
    struct batch added = {0};
    uint64_t random = count;
    uint32_t track = model_add_named_track(model, 0, "other", "spans", 0);
    for (size_t i = 0; i < count; i++) {
        struct arg arg = {1, ARG_INT, (int64_t)i};
        struct event event = {.track = track, .label = (uint32_t)(1 + i % 5), .args = &arg};
        event.ts = (int64_t)i * 100 - random_time(&random, lateness);
        event.dur = random_time(&random, longest);
        event.arg_count = i % 2;
        struct row row = {event.ts, event.dur, model_span(model, &event).id, .label = event.label};
        row.arg_count = (uint16_t)event.arg_count;
        batch_add(&added, &row, &arg);
    }
    return added;
}

/* The slow twin of lanes.c. */
static void give_depths_by_search(struct batch *spans)
{
    VEC(int64_t) ends = {0};
    batch_sort(spans);
    vec_each (span, &spans->rows) {
        size_t lane = 0;
        while (lane < ends.count && ends.items[lane] > span->ts)
            lane++;
        vec_extend(&ends, lane + 1);
        ends.items[lane] = row_end(span);
        span->depth = (int64_t)lane;
    }
    vec_sort(&spans->rows, compare_row_ids);
    vec_free(&ends);
}

static void expect_sorted_into_lanes(size_t count, int64_t lateness, int64_t longest)
{
    int fd;
    struct model *model = scratch_model(&fd);
    struct batch added = add_spans(model, count, lateness, longest);
    struct store *store = finish_and_open(model, fd);
    give_depths_by_search(&added);

    struct batch read = read_rows(store, SHAPE_SPAN);
    REQUIRE(read.rows.count == count);
    for (size_t i = 0; i < count; i++)
        expect_same_row(&added, &read, i);
    series_each (series, store_all_series(store)) {
        struct cursor cursor;
        int64_t last_ts = INT64_MIN;
        cursor_open(&cursor, store, series, FILTER_ALL);
        for (const struct row *row; (row = cursor_next(&cursor)); last_ts = row->ts)
            assert_true(row->ts >= last_ts && series->lane == MIN(row->depth, LANE_DEEPEST));
        cursor_close(&cursor);
    }
    batch_free(&added);
    batch_free(&read);
    store_close(store);
}

TEST(spans_in_any_order_get_sorted_into_lanes)
{
    expect_sorted_into_lanes(10000, 1, 100); /* in order, and apart */
    expect_sorted_into_lanes(20000, 5000, 400); /* a little late */
    expect_sorted_into_lanes(5000, 1, 100000); /* deeper than the deepest lane */
    expect_sorted_into_lanes(300000, INT64_C(1) << 32, 50000); /* more runs than one merge takes */
}

static struct filter random_filter(uint64_t *random, const struct batch *rows)
{
    struct filter filter = FILTER_ALL;
    const struct row *some = &rows->rows.items[random_below(random, rows->rows.count)];
    if (random_below(random, 4) == 0)
        return filter_by_id(some->id);
    *(random_below(random, 2) ? &filter.min_ts : &filter.min_end) =
        some->ts + random_time(random, 2);
    filter.max_ts = some->ts + random_time(random, INT64_C(1) << random_below(random, 25));
    return filter;
}

TEST(the_summary_tree_agrees_with_a_plain_scan)
{
    int fd;
    struct model *model = scratch_model(&fd);
    struct batch added = add_spans(model, 70000, 1, 100);
    struct store *store = finish_and_open(model, fd);
    const struct series *series = store_all_series(store).first;
    assert_int_equal(series->root.level, 2);

    for (uint64_t random = 3, round = 0; round < 300; round++) {
        struct filter filter = random_filter(&random, &added);
        struct summary slow = {0}, fast = store_summarize(store, series, filter);
        struct cursor cursor;
        cursor_open(&cursor, store, series, filter);
        vec_each (row, &added.rows) {
            if (!filter_passes(&filter, row))
                continue;
            const struct row *found = cursor_next(&cursor);
            REQUIRE(found && found->id == row->id);
            if (!slow.count++ || row->dur > slow.longest) {
                slow.longest = row->dur;
                slow.longest_ts = row->ts;
            }
            slow.busy += row->dur;
        }
        assert_null(cursor_next(&cursor));
        cursor_close(&cursor);
        assert_true(fast.count == slow.count && fast.busy == slow.busy);
        assert_true(fast.longest == slow.longest && fast.longest_ts == slow.longest_ts);
    }
    batch_free(&added);
    store_close(store);
}

TEST(a_window_reads_only_its_blocks)
{
    int fd;
    struct model *model = scratch_model(&fd);
    struct batch added = add_spans(model, 200000, 1, 100);
    struct store *store = finish_and_open(model, fd);
    assert_int_equal(store->cache.by_offset.count, 0);
    struct filter half = FILTER_ALL;
    half.min_ts = 100 * 50001;
    half.max_ts = 100 * 150000;
    assert_int_equal(store_summarize(store, store_all_series(store).first, half).count, 100000);
    assert_in_range(store->cache.by_offset.count, 1, 5); /* the root, and two paths to the edges */
    batch_free(&added);
    store_close(store);
}

TEST(counters_keep_their_order_and_extremes)
{
    int fd;
    struct model *model = scratch_model(&fd);
    uint32_t track = model_add_counter(model, 0, "level", "B");
    for (int i = 0; i < 10000; i++)
        model_counter(model, track, 9999 - i, i == 1234 ? -0.5 : i);
    struct store *store = finish_and_open(model, fd);
    struct summary summary = store_summarize(store, store_all_series(store).first, FILTER_ALL);
    assert_true(summary.low == -0.5 && summary.high == 9999 && summary.first_ts == 0);
    store_close(store);
}

TEST(names_beyond_memory_are_all_kept)
{
    enum { COUNT = 120000 };
    static uint32_t labels[COUNT];
    char name[256];
    int fd;
    struct model *model = scratch_model(&fd);
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "%0200d", i);
        labels[i] = model_label(model, (struct label){.name = name});
    }
    assert_true(model->store->dictionaries[DICTIONARY_LABELS].recent.entries.count < COUNT / 2);
    struct store *store = finish_and_open(model, fd);
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "%0200d", i);
        assert_string_equal(store_label(store, labels[i]).name, name);
    }
    store_close(store);
}

TEST(many_slow_tracks_stay_within_the_budget)
{
    enum { TRACKS = 700, EACH = 2100 };
    int fd;
    struct model *model = scratch_model(&fd);
    for (int i = 0; i < TRACKS; i++)
        model_add_counter(model, 0, "counter", NULL);
    for (int i = 0; i < TRACKS * EACH; i++) {
        model_counter(model, 1 + i % TRACKS, i, 1);
        REQUIRE(model->store->waiting_bytes <= 64 * MIB);
    }
    struct store *store = finish_and_open(model, fd);
    series_each (series, store_all_series(store))
        assert_int_equal(series->root.summary.count, EACH);
    assert_int_equal(store->catalog.series.count, TRACKS);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(any_rows_survive_their_encoding),
        RUN(spans_in_any_order_get_sorted_into_lanes),
        RUN(the_summary_tree_agrees_with_a_plain_scan),
        RUN(a_window_reads_only_its_blocks),
        RUN(counters_keep_their_order_and_extremes),
        RUN(names_beyond_memory_are_all_kept),
        RUN(many_slow_tracks_stay_within_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
