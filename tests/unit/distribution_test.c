#include "unit.h"

#include <math.h>

#include "analysis/distribution.h"

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void expect_as_by_sorting(int64_t *values, size_t count)
{
    struct distribution distribution = {0};
    do
        for (size_t i = 0; i < count; i++)
            distribution_add(&distribution, values[i]);
    while (distribution_end_pass(&distribution));

    qsort(values, count, sizeof *values, compare_values);
    long double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += (long double)(values[i] - values[0]) / count;
    for (size_t i = 0; i < count; i++)
        squares += powl((long double)(values[i] - values[0]) - mean, 2);
    double deviation = count > 1 ? (double)sqrtl(squares / (count - 1)) : 0;

    assert_int_equal(distribution.middle[0].low, values[(count - 1) / 2]);
    assert_int_equal(distribution.middle[1].low, values[count / 2]);
    assert_int_equal(distribution.min, values[0]);
    assert_int_equal(distribution.max, values[count - 1]);
    assert_true(fabs(distribution_deviation(&distribution) - deviation) <= deviation * 1e-9);
    distribution_free(&distribution);
}

TEST(medians_are_exact_at_every_size_and_spread)
{
    static const size_t counts[] = {1, 2, 3, 8191, 8192, 8193, 30000};
    static int64_t values[30000];
    uint64_t random = 1;
    for (size_t c = 0; c < COUNT_OF(counts); c++)
        for (unsigned bits = 0; bits <= 50; bits += 5) {
            int64_t base = random_time(&random, INT64_C(1) << random_below(&random, 55));
            for (size_t i = 0; i < counts[c]; i++)
                values[i] = base + random_time(&random, INT64_C(1) << bits);
            expect_as_by_sorting(values, counts[c]);
        }
}

TEST(the_middle_values_may_lie_far_apart)
{
    static int64_t values[20000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (int64_t)i * 7 + (i % 2 ? 1000000000000 : 0);
    expect_as_by_sorting(values, COUNT_OF(values));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(medians_are_exact_at_every_size_and_spread),
        RUN(the_middle_values_may_lie_far_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
