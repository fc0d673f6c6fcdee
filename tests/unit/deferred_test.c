#include "unit.h"

#include "record/deferred.h"

static int compare_places(const void *left, const void *right)
{
    const struct deferred_place *a = left, *b = right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->offset, b->offset);
}

TEST(merging_runs_agrees_with_qsort)
{
    enum { MOST = 300 };
    struct deferred_place merged[MOST], sorted[MOST];
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        size_t count = random_below(&random, MOST), run_length = 1 + random_below(&random, 100);
        uint64_t ticks = 0;
        for (size_t i = 0; i < count; i++) {
            ticks = random_below(&random, run_length) ? ticks + random_below(&random, 3)
                                                      : random_below(&random, 50);
            merged[i] = sorted[i] = (struct deferred_place){ticks, i};
        }
        deferred_sort(merged, count);
        qsort(sorted, count, sizeof *sorted, compare_places);
        assert_memory_equal(merged, sorted, count * sizeof *sorted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(merging_runs_agrees_with_qsort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
