#include "unit.h"

#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"
#include "wire/environment.h"

static void expect_escaped(void (*add)(struct buffer *, const char *), const char *text,
                           const char *expected)
{
    struct buffer out = {0};
    add(&out, text);
    assert_string_equal(buffer_text(&out), expected);
    vec_free(&out);
}

TEST(invalid_utf8_is_spelled_out)
{
    expect_escaped(text_add_repaired, "é日𝄞", "é日𝄞");
    expect_escaped(text_add_repaired, "a\xff", "a\\xff");
    expect_escaped(text_add_repaired, "\xc0\xaf", "\\xc0\\xaf"); /* overlong */
    expect_escaped(text_add_repaired, "\xed\xa0\x80", "\\xed\\xa0\\x80"); /* a surrogate */
    expect_escaped(text_add_repaired, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); /* too large */
    expect_escaped(text_add_repaired, "\xe6\x97", "\\xe6\\x97"); /* cut short */
}

TEST(text_stays_text_in_each_output)
{
    expect_escaped(text_add_json, "a\"\\\n\xff", "\"a\\\"\\\\\\u000a\\\\xff\"");
    expect_escaped(text_add_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
    expect_escaped(text_add_csv, "=1+1", "'=1+1");
    expect_escaped(text_add_csv, "  @x,", "\"'  @x,\"");
    expect_escaped(text_add_terminal, "\x1b[2J\xc2\x9b\n", "\\x1b[2J\\u009b\\n");
    expect_escaped(text_add_shell_word, "it's $x", "'it'\\''s $x'");
    expect_escaped(text_add_shell_word, "", "''");
}

TEST(clipping_counts_columns)
{
    struct buffer out = {0};
    text_add_clipped(&out, "日本語abc", 6);
    assert_string_equal(buffer_text(&out), "日本…");
    assert_int_equal(text_width("日本語abc"), 9);
    vec_free(&out);
}

TEST(units_round_into_the_next)
{
    assert_string_equal(format_duration(999).text, "999 ns");
    assert_string_equal(format_duration(999600).text, "1.00 ms");
    assert_string_equal(format_duration(12345678901).text, "12.3 s");
    assert_string_equal(format_count(-1234567).text, "-1,234,567");
    assert_string_equal(format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(format_real(0.1).text, "0.1");
    assert_string_equal(format_real(3).text, "3.0");
}

TEST(durations_take_units)
{
    int64_t ns = 0;
    assert_true(parse_duration("1.5 ms", 1, &ns) && ns == 1500000);
    assert_true(parse_duration("2", 1000, &ns) && ns == 2000);
    assert_true(parse_duration("3m", 1, &ns) && ns == 180000000000);
    const char *const wrong[] = {"", "ms", "-1s", "1 parsec", "nan", "1e30s"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_duration(wrong[i], 1, &ns));
}

TEST(map_agrees_with_an_array)
{
    static char values[500];
    char *plain[COUNT_OF(values)] = {0};
    struct map map = {0};
    for (uint64_t random = 1, step = 0; step < 100000; step++) {
        uint64_t key = random_below(&random, COUNT_OF(values));
        char *value = random_below(&random, 2) ? &values[step % COUNT_OF(values)] : NULL;
        assert_ptr_equal(map_get(&map, key), plain[key]);
        assert_ptr_equal(value ? map_put(&map, key, value) : map_remove(&map, key), plain[key]);
        plain[key] = value;
    }
    map_free(&map, NULL);
}

static bool is_less(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

TEST(heap_pops_in_order)
{
    uint64_t values[1000], random = 2, last = 0;
    struct heap heap = {.precedes = is_less};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = random_below(&random, 300);
        heap_push(&heap, &values[i]);
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const uint64_t *next = heap_pop(&heap);
        assert_true(*next >= last);
        last = *next;
    }
    assert_null(heap_pop(&heap));
    vec_free(&heap.nodes);
}

TEST(a_view_refuses_to_run_over)
{
    struct view view = view_of("\005abc", 4);
    assert_true(view_section(&view).bad && view.bad);
    view = view_of("\x80\x80", 2);
    view_varint(&view);
    assert_true(view.bad);
    view = view_of("\003abc", 4);
    assert_null(view_string(&view));
}

TEST(our_variables_join_the_users)
{
    struct wire_environment wanted =
        wire_environment("s", "/p.so", WIRE_TRACES(WIRE_SOURCE_OPENCL));
    char *given[] = {"LD_PRELOAD=/a.so /p.so.1", "OPENCL_LAYERS=", "TUTTI_SESSION=inner", NULL};
    char **space = xcalloc(wire_space_needed(&wanted, given), sizeof *space);
    char **complete = wire_complete(&wanted, given, space);
    assert_string_equal(wire_lookup(complete, "LD_PRELOAD"), "/a.so /p.so.1:/p.so");
    assert_string_equal(wire_lookup(complete, "OPENCL_LAYERS"), "/p.so");
    assert_string_equal(wire_lookup(complete, "TUTTI_SESSION"), "inner");
    assert_null(wire_lookup(complete, WIRE_NVTX_VARIABLE));
    assert_int_equal(wire_space_needed(&wanted, complete), 0);
    free(space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(invalid_utf8_is_spelled_out),  RUN(text_stays_text_in_each_output),
        RUN(clipping_counts_columns),      RUN(units_round_into_the_next),
        RUN(durations_take_units),         RUN(map_agrees_with_an_array),
        RUN(heap_pops_in_order),           RUN(a_view_refuses_to_run_over),
        RUN(our_variables_join_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
