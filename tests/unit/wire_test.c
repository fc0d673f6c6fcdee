/* The real probe in a puppet program, with this test in the recorder's place, so that it decides
 * when rings are drained, paused or damaged. */
#include "unit.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/mailbox.h"
#include "record/process.h"
#include "wire/environment.h"

static const char *probe_path;
static char **puppet_command; /* which may begin with an emulator */

struct rig {
    struct recording recording;
    struct mailbox mailbox;
    struct process *process;
    int report, puppet;
    pid_t pid;
};

static struct rig *start_rig(unsigned options)
{
    struct rig *rig = NEW(struct rig);
    struct error error;
    int ends[2];
    REQUIRE(mailbox_open(&rig->mailbox, &error));
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    timebase_start(&rig->recording.timebase);
    static const struct record_options nothing_else = {.sampling.scope = SAMPLE_NOTHING,
                                                       .stack_depths = {9, 9, 9, 9, 9}};
    rig->recording.options = &nothing_else;
    recording_begin(&rig->recording, scratch_model(&rig->report), &rig->mailbox);
    options |= WIRE_RECORDED | WIRE_TRACES(WIRE_SOURCE_NVTX) |
               (rig->recording.timebase.uses_counter ? WIRE_USE_COUNTER : 0U);

    rig->pid = fork();
    if (rig->pid == 0) {
        char session[256], *space[512];
        snprintf(session, sizeof session, "%x:%s", options, rig->mailbox.path);
        struct wire_environment variables = wire_environment(session, probe_path, options);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execve(*puppet_command, puppet_command, wire_complete(&variables, NULL, space));
        _exit(127);
    }
    close(ends[1]);
    rig->puppet = ends[0];
    struct letter hello;
    poll(&(struct pollfd){.fd = rig->mailbox.fd, .events = POLLIN}, 1, 10000);
    REQUIRE(mailbox_receive(rig->mailbox.fd, &hello) && hello.segment && hello.pid == rig->pid);
    rig->process = process_create(&rig->recording, hello.pid, hello.message.text, 0, hello.segment,
                                  hello.segment_size);
    return rig;
}

static void tell(struct rig *rig, const char *line)
{
    char answer;
    assert_true(dprintf(rig->puppet, "%s\n", line) > 0);
    assert_int_equal(read(rig->puppet, &answer, 1), 1);
}

static struct store *finish_rig(struct rig *rig)
{
    int status;
    close(rig->puppet);
    assert_true(waitpid(rig->pid, &status, 0) == rig->pid && status == 0);
    process_finish(rig->process, timebase_now(&rig->recording.timebase), false);
    recording_end(&rig->recording, timebase_now(&rig->recording.timebase));
    struct store *store = finish_and_open(rig->recording.model, rig->report);
    mailbox_close(&rig->mailbox);
    recording_free(&rig->recording);
    free(rig);
    return store;
}

TEST(ranges_opened_during_a_pause_come_back_clipped)
{
    struct rig *rig = start_rig(0);
    tell(rig, "push before");
    rig->process->segment->capture++;
    tell(rig, "pop");
    tell(rig, "push held");
    tell(rig, "ranges 1000");
    tell(rig, "push also held");

    const struct wire_held *held =
        (struct wire_held *)((char *)rig->process->segment +
                             rig->process->segment->rings[0].first_offset) -
        1;
    assert_int_equal(held->count, 2);
    assert_string_equal(held->names[1], "also held");

    rig->process->segment->capture++;
    tell(rig, "push after");
    for (int i = 0; i < 3; i++)
        tell(rig, "pop");
    struct store *store = finish_rig(rig);
    struct batch spans = read_rows(store, SHAPE_SPAN);
    struct buffer found = {0};
    vec_each (span, &spans.rows)
        buffer_format(&found, "%s %d %d; ", store_label(store, span->label).name, (int)span->depth,
                      span->flags);
    assert_string_equal(buffer_text(&found), "before 0 0; held 0 2; also held 1 2; after 2 0; ");
    assert_int_equal(store->catalog.diagnostics.count, 0);
    vec_free(&found);
    batch_free(&spans);
    store_close(store);
}

TEST(dropping_counts_each_range_and_pairs_the_rest)
{
    struct rig *rig = start_rig(WIRE_DROP_WHEN_FULL);
    tell(rig, "push outer");
    tell(rig, "ranges 300000");
    tell(rig, "push dropped");
    process_drain(rig->process);
    tell(rig, "ranges 5"); /* there is room, but they are within a dropped range */
    tell(rig, "pop");
    tell(rig, "ranges 7");
    tell(rig, "pop");

    struct store *store = finish_rig(rig);
    struct batch spans = read_rows(store, SHAPE_SPAN);
    int64_t dropped = diagnostic_count(store, "dropped");
    assert_true(dropped > 1000);
    assert_int_equal((int64_t)spans.rows.count + dropped, 1 + 300000 + 1 + 5 + 7);
    vec_each (span, &spans.rows) {
        assert_int_equal(span->flags, 0);
        assert_string_equal(store_label(store, span->label).name, span->depth ? "range" : "outer");
        assert_true(row_end(span) <= row_end(spans.rows.items));
    }
    batch_free(&spans);
    store_close(store);
}

TEST(scribbled_rings_are_survived)
{
    int64_t noticed = 0;
    for (uint64_t random = 1, round = 0; round < 100; round++) {
        struct rig *rig = start_rig(0);
        tell(rig, "ranges 20");
        tell(rig, "mark moment");
        tell(rig, "ranges 20");
        struct wire_ring *ring = &rig->process->segment->rings[0];
        char *bytes = (char *)rig->process->segment + ring->first_offset;
        for (int i = 0; i < 8; i++)
            bytes[random_below(&random, ring->published)] =
                (char)random_below(&random, round % 2 ? 32 : 256);
        if (round % 10 == 0)
            ring->published += random_below(&random, UINT64_C(1) << round % 64);
        struct store *store = finish_rig(rig);
        noticed += diagnostic_count(store, "corrupt_buffer");
        store_close(store);
    }
    assert_true(noticed > 50);
}

TEST(ticks_map_onto_the_raw_clock)
{
    struct timebase timebase;
    timebase_start(&timebase);
    uint64_t first_ticks = timebase_ticks(&timebase);
    usleep(500);
    int64_t first = timebase_convert(&timebase, first_ticks), last = first;
    for (int i = 0; i < 100; i++) {
        int64_t before = clock_ns(CLOCK_MONOTONIC_RAW) - timebase.origin_raw_ns;
        int64_t now = timebase_now(&timebase);
        int64_t after = clock_ns(CLOCK_MONOTONIC_RAW) - timebase.origin_raw_ns;
        assert_true(now >= last && now > before - 2000 && now < after + 2000);
        last = now;
        usleep(1000);
    }
    assert_int_equal(timebase_convert(&timebase, first_ticks), first);
    assert_int_equal(timebase_convert(&timebase, 0), 0);
    timebase_free(&timebase);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    probe_path = argv[1];
    puppet_command = argv + 2;
    const struct CMUnitTest tests[] = {
        RUN(ranges_opened_during_a_pause_come_back_clipped),
        RUN(dropping_counts_each_range_and_pairs_the_rest),
        RUN(scribbled_rings_are_survived),
        RUN(ticks_map_onto_the_raw_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
