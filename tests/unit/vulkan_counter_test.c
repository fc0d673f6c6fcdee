#include "unit.h"

#include "base/clock.h"
#include "record/vulkan/counter.h"

/* Like Intel's, which wraps each hour, but read less often than that. */
TEST(a_narrow_counter_is_followed_through_its_wraps)
{
    const uint64_t wrap = UINT64_C(1) << 36, first = wrap - 1000;
    struct vulkan_device device = {.period = 52.5};
    int64_t origin = counter_adopt(&device, first, 36, 0);
    assert_int_equal(counter_nanoseconds(&device, 3000, 36) - origin, 210000);
    assert_int_equal(counter_nanoseconds(&device, first - 200, 36) - origin, -10500);

    uint64_t ticks = 3 * wrap + wrap / 4 * 3;
    int64_t ns = (int64_t)(ticks / 2 * 105);
    assert_int_equal(counter_adopt(&device, (first + ticks) % wrap, 36, ns - NS_PER_S) - origin,
                     ns);
}

/* NVIDIA's counts from 1970, which a double cannot hold to the nanosecond. */
TEST(a_large_reading_stays_exact)
{
    const uint64_t reading = UINT64_C(1800000000123456789);
    struct vulkan_device device = {.period = 1};
    assert_int_equal(counter_adopt(&device, reading, 64, 5), reading);
    assert_int_equal(counter_adopt(&device, reading + 7, 64, NS_PER_S), reading + 7);
}

TEST(one_beyond_any_time_counts_from_zero)
{
    struct vulkan_device device = {.period = 40};
    assert_int_equal(counter_adopt(&device, UINT64_MAX - 1, 64, 0), 0);
    assert_int_equal(counter_nanoseconds(&device, 3, 64), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_narrow_counter_is_followed_through_its_wraps),
        RUN(a_large_reading_stays_exact),
        RUN(one_beyond_any_time_counts_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
