#include <math.h>

#include "analysis/job/clock_fit.h"
#include "analysis/job/spill.h"
#include "unit.h"

static uint64_t sequence;

static uint64_t random_bits(void)
{
    return random_below(&sequence, UINT64_MAX);
}

static double between(double low, double high)
{
    return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53;
}

TEST(a_fit_obeys_every_message_and_lies_within_its_error)
{
    for (int round = 0; round < 300; round++) {
        struct line truth = {between(-9e9, 9e9), between(-400e-6, 400e-6)};
        struct clock_evidence evidence = {0};
        struct point floors[50], ceilings[50];
        double end = between(1e7, 1e11), latency = between(1e3, 1e6);
        size_t count = 1 + random_bits() % COUNT_OF(floors);
        for (size_t i = 0; i < count; i++) {
            double x = end * ((double)i + between(0, 1)) / (double)count, y = line_at(truth, x);
            evidence_add_floor(&evidence, floors[i] = (struct point){x, y - between(0, latency)});
            evidence_add_ceiling(&evidence,
                                 ceilings[i] = (struct point){x, y + between(0, 9 * latency)});
            if (round % 2)
                evidence_add_guess(&evidence, (struct point){x, y + between(-latency, latency)});
        }
        struct clock_fit fit = clock_fit(&evidence, end, false);
        assert_true(fit.is_consistent);
        assert_true(fabs(fit.line.offset - truth.offset) <= fit.error);
        assert_true(fabs(line_at(fit.line, end) - line_at(truth, end)) <= fit.error);
        assert_true(count < 20 || fit.error < 20 * latency);
        for (size_t i = 0; i < count; i++) {
            assert_true(line_at(fit.line, floors[i].x) >= floors[i].y - 201);
            assert_true(line_at(fit.line, ceilings[i].x) <= ceilings[i].y + 201);
        }
        evidence_free(&evidence);
    }
}

TEST(records_come_back_from_memory_and_from_the_file)
{
    static int64_t records[300][3], read[300][3];
    for (size_t count = 0; count <= COUNT_OF(records); count++) {
        struct spill spill = {.held = count % 2 ? UINT32_MAX : 0};
        for (size_t i = 0; i < count; i++) {
            records[i][0] = (int64_t)random_bits() >> count % 64;
            records[i][1] = i % 2 ? INT64_MIN : INT64_MAX;
        }
        struct spilled piece = spill_put(&spill, records, count, sizeof *records);
        assert_true(!count || (piece.memory == NULL) == count % 2);
        spill_read(&spill, piece, read, sizeof *records);
        assert_memory_equal(read, records, count * sizeof *records);
        spill_free(&spill);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_fit_obeys_every_message_and_lies_within_its_error),
        RUN(records_come_back_from_memory_and_from_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
