/* Excerpts of a spool that forgets and moves, against a plain list of all that went in. */
#include "unit.h"

#include <stdio.h>

#include "model/excerpt.h"
#include "model/open_spans.h"
#include "store/passing_labels.h"
#include "store/spool.h"

enum { STEPS = 60000, STEP = 100, KEPT = 5000 * STEP, TENDING_STEPS = 1500, LASTING_EVERY = 7001 };

struct scene {
    struct model *model;
    VEC(struct event_ref) spans; /* span n is named "n" */
    uint64_t largest_file;
    size_t moves;
};

static uint32_t label_of(struct model *model, size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%zu", number);
    return (number % LASTING_EVERY ? model_passing_label : model_label)(model,
                                                                        (struct label){name});
}

static void tend(struct scene *scene, int64_t now)
{
    struct store_writer *store = scene->model->store;
    model_checkpoint(scene->model, now);
    if (passing_labels_are_many(store))
        model_turn_labels(scene->model, now);
    vec_each (series, &store->series)
        spool_forget(store, *series, now - KEPT, true);
    model_reuse_numbers(scene->model);
    if (spool_is_sparse(store, now - KEPT)) {
        assert_int_equal(spool_move(store, file_create_scratch(0), now - KEPT), 0);
        model_announce_anew(scene->model);
        scene->moves++;
    }
    scene->largest_file = MAX(scene->largest_file, store->file.size);
}

/* Most spans are brief, and a few outlast many windows. */
static void play(struct scene *scene, uint64_t random)
{
    struct model *model = scene->model;
    uint32_t process = model_add_process(model, 1, "process");
    uint32_t gone = model_add_named_track(model, process, "ranges", "gone", 0);
    uint32_t row = model_add_named_track(model, process, "ranges", "ranges", 0);
    uint32_t counter = model_add_counter(model, process, "counter", NULL);
    struct open_span *open[4] = {0};
    size_t numbers[COUNT_OF(open)] = {0};
    model_instant(model, &(struct event){gone});
    model_counter(model, model_add_counter(model, process, "at rest", NULL), 0, 0);
    for (size_t step = 0; step <= STEPS; step++) {
        int64_t now = (int64_t)step * STEP;
        for (size_t i = 0; i < COUNT_OF(open); i++) {
            if (open[i] && (step == STEPS || !random_below(&random, UINT64_C(1) << 5 * i))) {
                scene->spans.items[numbers[i]] =
                    span_stop(model, open[i], now - random_time(&random, STEP / 2), 0);
                open[i] = NULL;
            }
            if (!open[i] && step < STEPS) {
                numbers[i] = scene->spans.count;
                *vec_push(&scene->spans) = (struct event_ref){0};
                open[i] = span_start(model, &(struct event){row, label_of(model, numbers[i]),
                                                            .ts = now + random_time(&random, 9)});
            }
        }
        if (step < STEPS / 3)
            model_counter(model, counter, now, (double)step);
        if (step == STEPS - 2 * TENDING_STEPS)
            model->store->events_numbered.items[row] = UINT32_MAX - 1;
        if (step % TENDING_STEPS == 0)
            tend(scene, now);
    }
}

static void check_spans(const struct scene *scene, const struct excerpt *window,
                        struct store *store)
{
    struct batch found = read_rows(store, SHAPE_SPAN);
    size_t expected = 0;
    vec_each (span, &scene->spans)
        expected += span->end > window->start && span->ts < window->end;
    assert_int_equal(found.rows.count, expected);
    vec_each (row, &found.rows) {
        size_t number = strtoul(store_label(store, row->label).name, NULL, 10);
        REQUIRE(number < scene->spans.count);
        struct event_ref whole = scene->spans.items[number];
        assert_int_equal(row->ts, MAX(whole.ts, window->start) - window->start);
        assert_int_equal(row_end(row), MIN(whole.end, window->end) - window->start);
        assert_int_equal(row->flags,
                         whole.ts < window->start || whole.end > window->end ? ROW_CLIPPED : 0);
    }
    batch_free(&found);
}

TEST(an_excerpt_holds_what_touches_its_time)
{
    for (uint64_t round = 1, random = 0; round <= 4; round++) {
        int spool, report;
        struct scene scene = {scratch_model(&spool)};
        spool_begin(scene.model->store);
        play(&scene, round << 32);
        assert_true(scene.moves > 2 && scene.largest_file < 3 * STEPS);
        assert_int_equal(scene.model->store->series.count, 2);
        assert_true(scene.model->store->passing.marks.count < STEPS / 2);

        struct excerpt window = {STEPS * STEP - KEPT + random_time(&random, KEPT / 2),
                                 STEPS * STEP - random_time(&random, KEPT / 2)};
        struct model *cut = scratch_model(&report);
        *vec_push(&window.live_processes) = 1;
        spool_freeze(scene.model->store);
        excerpt_copy(&window, scene.model, cut);
        struct store *store = finish_and_open(cut, report);
        check_spans(&scene, &window, store);
        struct batch values = read_rows(store, SHAPE_COUNTER);
        REQUIRE(values.rows.count == 1);
        assert_true(values.rows.items->ts == 0 && (int)values.rows.items->number == STEPS / 3 - 1);
        assert_int_equal(store->catalog.tracks.count, 1 + 3);
        store_verify(store);
        assert_int_equal(store->catalog.diagnostics.count, 0);

        batch_free(&values);
        store_close(store);
        free(window.tracks);
        vec_free(&window.live_processes);
        vec_free(&scene.spans);
        model_free(scene.model);
        close(spool);
    }
}

TEST(numbers_that_are_used_again_leave_out_open_spans)
{
    int fd;
    struct model *model = scratch_model(&fd);
    struct event event = {model_add_process(model, 1, "process")};
    struct open_span *lasting = span_start(model, &event);
    model->store->events_numbered.items[event.track] = UINT32_MAX - 1;
    model_reuse_numbers(model);
    assert_int_equal((uint32_t)model_span(model, &event).id, 2);
    assert_int_equal((uint32_t)span_stop(model, lasting, 1, 0).id, 1);
    model_free(model);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(an_excerpt_holds_what_touches_its_time),
                                       RUN(numbers_that_are_used_again_leave_out_open_spans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
