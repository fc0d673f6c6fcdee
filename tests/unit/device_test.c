#include "unit.h"

#include "base/clock.h"
#include "model/device_clock.h"
#include "model/nest.h"
#include "model/work.h"

static const struct work_type kernel = {.kind = KIND_KERNEL, .name = "k"};

struct scene {
    int fd;
    struct model *model;
    struct nest *ranges, *calls;
    struct context *context;
};

static struct scene start_scene(void)
{
    struct scene scene;
    scene.model = scratch_model(&scene.fd);
    uint32_t process = model_add_process(scene.model, 1, "p");
    uint32_t thread = model_add_thread(scene.model, process, 1, "t");
    scene.ranges =
        nest_create(scene.model, model_add_named_track(scene.model, thread, "ranges", "r", 0));
    scene.calls =
        nest_create(scene.model, model_add_named_track(scene.model, thread, "api", "a", 0));
    scene.context = context_create(device_create(scene.model, process, "test", 0, NULL), 1);
    return scene;
}

static struct store *finish_scene(struct scene *scene)
{
    nest_close(scene->ranges, 0, 0);
    nest_close(scene->calls, 0, 0);
    return finish_and_open(scene->model, scene->fd);
}

static struct event_ref call_at(struct scene *scene, int64_t ts, int64_t end)
{
    return nest_leaf(scene->calls, ts, end, 0, KIND_API);
}

static void run_kernel(struct scene *scene, struct stream *stream, int64_t call_ts, int64_t ts,
                       int64_t dur)
{
    struct work *work =
        work_launch(stream, &kernel, 0, call_at(scene, call_ts, call_ts + 1), NULL, 0);
    work_finish(work, ts, dur);
    work_release(work);
}

/* Every device row's name, in brackets if it is folded. */
static void expect_rows(struct store *store, const char *expected)
{
    struct buffer names = {0};
    vec_each (track, &store->catalog.tracks)
        if (track->device != NO_VALUE)
            buffer_format(&names, track->flags & TRACK_FOLDED ? "[%s] " : "%s ", track->name);
    assert_string_equal(buffer_text(&names), expected);
    vec_free(&names);
    store_close(store);
}

TEST(lone_contexts_and_streams_are_folded)
{
    struct scene scene = start_scene();
    stream_create(scene.context, 1, true); /* stays idle */
    run_kernel(&scene, stream_create(scene.context, 2, true), 0, 10, 1);
    expect_rows(finish_scene(&scene), "Device 0 [Context 1] [Stream 2] Kernels k ");

    scene = start_scene();
    run_kernel(&scene, stream_create(scene.context, 1, true), 0, 10, 1);
    run_kernel(&scene, stream_create(scene.context, 2, true), 2, 10, 1);
    expect_rows(finish_scene(&scene),
                "Device 0 [Context 1] Stream 1 Kernels k Stream 2 All streams Kernels k ");

    scene = start_scene();
    run_kernel(&scene, stream_create(scene.context, 1, true), 0, 10, 1);
    run_kernel(&scene, stream_create(context_create(scene.context->device, 2), 2, true), 2, 10, 1);
    expect_rows(finish_scene(&scene),
                "Device 0 Context 1 [Stream 1] Kernels k Context 2 [Stream 2] Kernels k ");
}

static void expect_links(struct store *store, enum link_kind kind, const char *expected)
{
    struct buffer times = {0};
    struct batch links = read_rows(store, SHAPE_LINK_OUT);
    batch_sort(&links);
    vec_each (link, &links.rows)
        if (link->kind == kind)
            buffer_format(&times, "%d>%d ", (int)link->ts, (int)link->peer_ts);
    assert_string_equal(buffer_text(&times), expected);
    vec_free(&times);
    batch_free(&links);
}

TEST(links_wait_for_times_that_come_in_any_order)
{
    struct scene scene = start_scene();
    struct stream *stream = stream_create(scene.context, 1, false);
    struct work *works[4];
    for (int i = 0; i < 4; i++)
        works[i] = work_launch(stream, &kernel, i == 2 ? WORK_AFTER_ALL | WORK_BARRIER : 0,
                               call_at(&scene, i, i + 1), NULL, 0);
    stream_synchronize(stream, call_at(&scene, 5, 100));
    stream_synchronize(stream, call_at(&scene, 101, 102)); /* has nothing left to wait for */
    work_finish(works[3], 50, 5);
    work_finish(works[2], 40, 5);
    work_abandon(works[0]);
    work_finish(works[1], 20, 5);
    for (int i = 0; i < 4; i++)
        work_release(works[i]);

    struct store *store = finish_scene(&scene);
    expect_links(store, LINK_LAUNCH, "1>20 2>40 3>50 ");
    expect_links(store, LINK_EVENT_WAIT, "25>40 45>50 ");
    expect_links(store, LINK_SYNC, "45>100 55>100 ");
    store_close(store);
}

TEST(ranges_project_onto_each_stream_that_they_fed)
{
    struct scene scene = start_scene();
    struct stream *first = stream_create(scene.context, 1, true);
    struct stream *second = stream_create(scene.context, 2, true);
    uint32_t outer = model_label(scene.model, (struct label){.name = "outer"});
    uint32_t inner = model_label(scene.model, (struct label){.name = "inner"});
    run_kernel(&scene, first, 0, 90, 5); /* outside every range */
    nest_begin(scene.ranges, 10, outer, KIND_RANGE, 0);
    nest_leaf(scene.ranges, 11, 12, inner, KIND_RANGE); /* launches nothing */
    nest_leaf(scene.ranges, 12, 20, inner, KIND_RANGE);
    run_kernel(&scene, first, 12, 100, 10);
    run_kernel(&scene, first, 19, 130, 10);
    run_kernel(&scene, second, 25, 500, 7);
    nest_end(scene.ranges, 30, 0);

    struct store *store = finish_scene(&scene);
    struct buffer found = {0};
    series_each (series, store_all_series(store)) {
        if (series_holds_events(store, series))
            continue;
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        for (const struct row *row; (row = cursor_next(&cursor));)
            buffer_format(&found, "stream %d depth %d %s %d+%d; ",
                          (int)store->catalog.tracks.items[series->track].stream, (int)row->depth,
                          store_label(store, row->label).name, (int)row->ts, (int)row->dur);
        cursor_close(&cursor);
    }
    assert_string_equal(buffer_text(&found), "stream 1 depth 0 outer 100+40; "
                                             "stream 1 depth 1 inner 100+40; "
                                             "stream 2 depth 0 outer 500+7; ");
    vec_free(&found);
    store_close(store);
}

/* A device whose clock is far off and drifts, seen only through the calls that launch on it. */
TEST(a_drifting_clock_is_followed)
{
    for (int ppm = -200; ppm <= 200; ppm += 200) {
        int fd;
        struct model *model = scratch_model(&fd);
        struct device_clock clock = {.domain = "test"};
        uint64_t random = 4;
        int64_t last_end = 0;
#define ON_DEVICE(ts) ((ts) + (ts) / 1000 * ppm / 1000 + 777 * NS_PER_S)
        for (int64_t call = 0; call < 20 * NS_PER_S; call += NS_PER_MS) {
            int64_t queued = call + 200 + random_time(&random, 3000);
            int64_t start = queued + 5000, end = start + 900000;
            device_clock_observe(&clock, ON_DEVICE(queued), call,
                                 queued + 500 + random_time(&random, 3000));
            int64_t placed =
                device_clock_place(&clock, model, ON_DEVICE(start), ON_DEVICE(end), call);
            assert_true(placed >= call && placed >= last_end && llabs(placed - start) < 4000);
            last_end = placed + ON_DEVICE(end) - ON_DEVICE(start);
        }
        model_free(model);
        close(fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(lone_contexts_and_streams_are_folded),
        RUN(links_wait_for_times_that_come_in_any_order),
        RUN(ranges_project_onto_each_stream_that_they_fed),
        RUN(a_drifting_clock_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
