#include "unit.h"

#include "model/nest.h"
#include "model/open_spans.h"

enum { CHECKPOINTS = 12, STEPS = 1500, INNER_SPANS = CHECKPOINTS * STEPS };

/* A report with "outer" around many of "inner", and beside them one range ended by handle. */
struct sample {
    struct buffer bytes;
    size_t size_at[CHECKPOINTS];
};

static struct sample write_sample(void)
{
    struct sample sample = {0};
    int fd;
    struct model *model = scratch_model(&fd);
    struct nest *nest = nest_create(model, model_add_named_track(model, 0, "ranges", "nested", 0));
    struct event started = {.track = model_add_named_track(model, 0, "ranges", "detached", 0)};
    started.label = model_label(model, (struct label){.name = "outer"});
    uint32_t inner = model_label(model, (struct label){.name = "inner"});
    struct open_span *handle = span_start(model, &started);
    nest_begin(nest, 0, started.label, KIND_RANGE, 0);
    int64_t now = 0;
    for (size_t checkpoint = 0; checkpoint < CHECKPOINTS; checkpoint++) {
        for (size_t step = 0; step < STEPS; step++, now += 1000)
            nest_leaf(nest, now, now + now / 1000 % 777, inner, KIND_RANGE);
        model_checkpoint(model, now);
        sample.size_at[checkpoint] = model->store->file.size;
    }
    span_stop(model, handle, now, 0);
    nest_close(nest, now, 0);
    assert_int_equal(model_finish(model, NULL), 0);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    assert_true(file_read_at(fd, buffer_grow(&sample.bytes, size), size, 0));
    close(fd);
    return sample;
}

static struct store *open_bytes(const char *bytes, size_t size, struct error *error)
{
    int fd = file_create_scratch(0);
    assert_true(file_write_at(fd, bytes, size, 0));
    struct store *store = report_open_fd(fd, error);
    close(fd);
    return store;
}

struct census {
    size_t inner, outer, unfinished;
};

/* Also checks that no span is wrong or there twice. */
static struct census take_census(struct store *store)
{
    struct census census = {0};
    struct batch spans = read_rows(store, SHAPE_SPAN);
    uint64_t last_id = 0;
    vec_each (span, &spans.rows) {
        assert_true(span->id > last_id);
        last_id = span->id;
        if (span->depth)
            assert_int_equal(span->dur, span->ts / 1000 % 777);
        *(span->depth ? &census.inner : &census.outer) += 1;
        census.unfinished += span->flags & ROW_UNFINISHED;
    }
    batch_free(&spans);
    return census;
}

TEST(a_report_cut_anywhere_keeps_what_was_checkpointed)
{
    struct sample sample = write_sample();
    struct error error;
    for (uint64_t random = 1, round = 0; round < 150; round++) {
        size_t size = round < CHECKPOINTS
                          ? sample.size_at[round]
                          : BLOCK_FIRST_OFFSET +
                                random_below(&random, sample.bytes.count - BLOCK_FIRST_OFFSET);
        size_t passed = 0;
        while (passed < CHECKPOINTS && sample.size_at[passed] <= size)
            passed++;
        struct store *store = open_bytes(sample.bytes.items, size, &error);
        REQUIRE(store);
        struct census census = take_census(store);
        assert_in_range(census.inner, passed * STEPS, (passed + 1) * STEPS);
        assert_true(!passed || census.outer == 2);
        assert_true(passed == CHECKPOINTS || census.unfinished == census.outer);
        assert_int_equal(diagnostic_count(store, "truncated"), 1);
        store_close(store);
    }
    vec_free(&sample.bytes);
}

TEST(a_flipped_bit_costs_one_block_at_most_and_is_reported)
{
    struct sample sample = write_sample();
    struct error error;
    size_t noticed = 0;
    for (uint64_t random = 2, round = 0; round < 400; round++) {
        size_t tail = MIN(sample.bytes.count, round % 2 ? 1500 : SIZE_MAX);
        size_t at = round < 40 ? round : sample.bytes.count - 1 - random_below(&random, tail);
        sample.bytes.items[at] ^= 4;
        struct store *store = open_bytes(sample.bytes.items, sample.bytes.count, &error);
        sample.bytes.items[at] ^= 4;
        REQUIRE(store);
        struct census census = take_census(store);
        size_t lost = INNER_SPANS + 2 - census.inner - census.outer;
        assert_in_range(lost, 0, CHUNK_ROWS);
        assert_int_equal(diagnostic_count(store, "corrupt_rows"), lost);
        noticed += diagnostic_count(store, "corrupt_index") > 0;
        store_close(store);
    }
    assert_true(noticed > 0);
    vec_free(&sample.bytes);
}

/* Copies the report block by block, so that each has a true checksum whatever `change` does. */
static struct store *open_rewritten(const struct sample *sample, struct error *error,
                                    void (*change)(struct block *, uint64_t *), uint64_t *random)
{
    struct block_file from = {.fd = file_create_scratch(0), .size = sample->bytes.count}, to;
    assert_true(file_write_at(from.fd, sample->bytes.items, sample->bytes.count, 0));
    block_file_create(&to, file_create_scratch(0));
    struct block block = {0};
    for (uint64_t at = BLOCK_FIRST_OFFSET; block_read(&from, at, &block); at = block.next_offset) {
        change(&block, random);
        block_append(&to, block.type, block.flags, buffer_view(&block.payload));
    }
    struct store *store = report_open_fd(to.fd, error);
    vec_free(&block.payload);
    close(from.fd);
    close(to.fd);
    return store;
}

static void scramble(struct block *block, uint64_t *random)
{
    if (random_below(random, 8) == 0)
        block->payload.items[random_below(random, MIN(block->payload.count, 64))] =
            (char)random_below(random, 256);
}

TEST(nonsense_under_true_checksums_is_survived)
{
    struct sample sample = write_sample();
    size_t opened = 0;
    for (uint64_t random = 3, round = 0; round < 200; round++) {
        struct error error = {""};
        struct store *store = open_rewritten(&sample, &error, scramble, &random);
        assert_true(store || *error.message);
        if (!store)
            continue;
        struct batch spans = read_rows(store, SHAPE_SPAN);
        vec_each (span, &spans.rows)
            REQUIRE(store_label(store, span->label).name);
        opened += spans.rows.count > 0;
        batch_free(&spans);
        store_close(store);
    }
    assert_true(opened > 100);
    vec_free(&sample.bytes);
}

static void make_trailer_unknown(struct block *block, uint64_t *flags)
{
    if (block->type == BLOCK_TRAILER) {
        block->type = 200;
        block->flags = (uint8_t)*flags;
    }
}

TEST(an_unknown_block_is_skipped_unless_required)
{
    struct sample sample = write_sample();
    struct error error;
    struct store *store = open_rewritten(&sample, &error, make_trailer_unknown, &(uint64_t){0});
    REQUIRE(store);
    assert_int_equal(take_census(store).inner, INNER_SPANS);
    store_close(store);
    assert_null(open_rewritten(&sample, &error, make_trailer_unknown, &(uint64_t){BLOCK_REQUIRED}));
    assert_non_null(strstr(error.message, "upgrade Tutti"));
    vec_free(&sample.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_report_cut_anywhere_keeps_what_was_checkpointed),
        RUN(a_flipped_bit_costs_one_block_at_most_and_is_reported),
        RUN(nonsense_under_true_checksums_is_survived),
        RUN(an_unknown_block_is_skipped_unless_required),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
