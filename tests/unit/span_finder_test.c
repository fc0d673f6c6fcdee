#include "unit.h"

#include "store/span_finder.h"

enum { SPAN_COUNT = 20000 };

TEST(every_span_is_found_in_any_order)
{
    static struct event_ref spans[SPAN_COUNT];
    int fd;
    uint64_t random = 1;
    struct model *model = scratch_model(&fd);
    uint32_t track = model_put_track(model, track_blank("other", "overlapping"));
    int64_t ts = 0;
    for (size_t i = 0; i < SPAN_COUNT; i++) {
        ts += random_time(&random, 3);
        spans[i] = model_span(
            model, &(struct event){.track = track, .ts = ts, .dur = random_time(&random, 5)});
    }
    struct span_finder finder = {finish_and_open(model, fd)};

    for (size_t step = 0, at = 0; step < SPAN_COUNT; step++) {
        uint64_t reach = step % 50 ? 6 : SPAN_COUNT;
        at = (at + SPAN_COUNT - 2 + random_below(&random, reach)) % SPAN_COUNT;
        const struct row *found = span_finder_find(&finder, spans[at].id, spans[at].ts);
        REQUIRE(found);
        assert_int_equal(found->id, spans[at].id);
        assert_int_equal(row_end(found), spans[at].end);
    }
    assert_null(span_finder_find(&finder, event_id(track, 2 * SPAN_COUNT), spans[5].ts));
    span_finder_free(&finder);
    store_close(finder.store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(every_span_is_found_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
