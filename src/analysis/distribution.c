#include "analysis/distribution.h"

#include <math.h>

enum {
    KEPT_VALUES = 8192, /* as much memory as the histogram takes */
    MANTISSA_BITS = 7,
    BUCKET_COUNT = (64 - MANTISSA_BITS + 1) << MANTISSA_BITS,
    NARROWING_CELLS = 4096,
};

/* As a floating-point number would round it: exact below 256, then within 1 part in 128. */
static size_t bucket_of(uint64_t value)
{
    unsigned shift = (unsigned)(63 - __builtin_clzll(value | 1U << MANTISSA_BITS) - MANTISSA_BITS);
    return ((size_t)shift << MANTISSA_BITS) + (value >> shift);
}

static struct rank_search search_in_bucket(size_t bucket, uint64_t rank)
{
    size_t shift = bucket >> MANTISSA_BITS ? (bucket >> MANTISSA_BITS) - 1 : 0;
    return (struct rank_search){(bucket - (shift << MANTISSA_BITS)) << shift, 1ULL << shift, rank,
                                NULL};
}

static uint64_t cell_width(const struct rank_search *search)
{
    return MAX(search->width / NARROWING_CELLS, 1);
}

static void start_counting(struct distribution *distribution)
{
    distribution->buckets = xcalloc(BUCKET_COUNT, sizeof *distribution->buckets);
    vec_each (kept, &distribution->values)
        distribution->buckets[bucket_of((uint64_t)*kept)]++;
    vec_free(&distribution->values);
}

static NOINLINE void keep_value(struct distribution *distribution, int64_t value)
{
    *vec_push(&distribution->values) = value;
    if (distribution->values.count >= KEPT_VALUES)
        start_counting(distribution);
}

void distribution_add(struct distribution *distribution, int64_t value)
{
    value = MAX(value, 0);
    if (distribution->narrowing) {
        for (struct rank_search *search = distribution->middle; search < distribution->middle + 2;
             search++)
            if (search->cells && (uint64_t)value - search->low < search->width)
                search->cells[((uint64_t)value - search->low) / cell_width(search)]++;
        return;
    }
    distribution_tally(distribution, value);
    int64_t distance = value - distribution->first;
    distribution->squares += (__uint128_t)((__int128_t)distance * distance);
    if (LIKELY(distribution->buckets))
        distribution->buckets[bucket_of((uint64_t)value)]++;
    else
        keep_value(distribution, value);
}

/* The index of the count that holds the rank, which becomes a rank within it. */
static size_t find_rank(const uint64_t *counts, size_t size, uint64_t *rank)
{
    size_t index = 0;
    for (; index + 1 < size && *rank >= counts[index]; index++)
        *rank -= counts[index];
    return index;
}

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void start_searches(struct distribution *distribution)
{
    vec_sort(&distribution->values, compare_values);
    for (size_t side = 0; side < 2; side++) {
        uint64_t rank = distribution->percentile
                            ? (distribution->count * distribution->percentile + 99) / 100 - 1
                            : (distribution->count - 1 + side) / 2;
        if (distribution->buckets) {
            size_t bucket = find_rank(distribution->buckets, BUCKET_COUNT, &rank);
            distribution->middle[side] = search_in_bucket(bucket, rank);
        } else if (distribution->values.count) {
            distribution->middle[side].low = (uint64_t)distribution->values.items[rank];
        }
    }
    distribution_free(distribution);
    distribution->narrowing = true;
}

bool distribution_end_pass(struct distribution *distribution)
{
    if (!distribution->narrowing)
        start_searches(distribution);
    bool again = false;
    for (struct rank_search *search = distribution->middle; search < distribution->middle + 2;
         search++) {
        if (search->cells) {
            search->width = cell_width(search);
            search->low += search->width * find_rank(search->cells, NARROWING_CELLS, &search->rank);
            free(search->cells);
        }
        search->cells = search->width > 1 ? xcalloc(NARROWING_CELLS, sizeof *search->cells) : NULL;
        again |= search->width > 1;
    }
    return again;
}

static void hand_over_counts(uint64_t *counts, size_t size, struct buffer *out)
{
    for (size_t i = 0; counts && i < size; i++) {
        buffer_add_varint(out, counts[i]);
        counts[i] = 0;
    }
}

static void take_in_counts(uint64_t *counts, size_t size, struct view *bytes)
{
    for (size_t i = 0; counts && i < size; i++)
        counts[i] += view_varint(bytes);
}

void distribution_hand_over(struct distribution *distribution, struct buffer *out)
{
    for (size_t side = 0; side < 2; side++)
        hand_over_counts(distribution->middle[side].cells, NARROWING_CELLS, out);
    if (distribution->narrowing)
        return;
    buffer_add(out, distribution, sizeof *distribution);
    buffer_add(out, distribution->values.items, distribution->values.count * sizeof(int64_t));
    hand_over_counts(distribution->buckets, BUCKET_COUNT, out);
    distribution_free(distribution);
    *distribution = (struct distribution){distribution->percentile};
}

void distribution_take_in(struct distribution *distribution, struct view *bytes)
{
    for (size_t side = 0; side < 2; side++)
        take_in_counts(distribution->middle[side].cells, NARROWING_CELLS, bytes);
    if (distribution->narrowing)
        return;
    struct distribution part; /* its pointers are of another process */
    view_copy(bytes, &part, sizeof part);
    int64_t value;
    for (size_t i = 0; i < part.values.count && view_copy(bytes, &value, sizeof value); i++)
        distribution_add(distribution, value);
    if (!part.buckets)
        return;
    if (!distribution->buckets)
        start_counting(distribution);
    take_in_counts(distribution->buckets, BUCKET_COUNT, bytes);
    if (!distribution->count)
        distribution->min = distribution->max = distribution->first = part.first;
    __uint128_t shift = (__uint128_t)((__int128_t)part.first - distribution->first);
    __uint128_t distances = (__uint128_t)(part.sum - (__int128_t)part.first * part.count);
    distribution->squares += part.squares + 2 * shift * distances + part.count * shift * shift;
    distribution->count += part.count;
    distribution->sum += part.sum;
    distribution->min = MIN(distribution->min, part.min);
    distribution->max = MAX(distribution->max, part.max);
}

void distribution_free(struct distribution *distribution)
{
    vec_free(&distribution->values);
    free(distribution->buckets);
    distribution->buckets = NULL;
    for (size_t side = 0; side < 2; side++) {
        free(distribution->middle[side].cells);
        distribution->middle[side].cells = NULL;
    }
}

int64_t distribution_total(const struct distribution *distribution)
{
    return (int64_t)MIN(distribution->sum, INT64_MAX);
}

double distribution_mean(const struct distribution *distribution)
{
    return (double)distribution->sum / (double)distribution->count;
}

double distribution_median(const struct distribution *distribution)
{
    return ((double)distribution->middle[0].low + (double)distribution->middle[1].low) / 2;
}

int64_t distribution_percentile(const struct distribution *distribution)
{
    return (int64_t)distribution->middle[0].low;
}

double distribution_deviation(const struct distribution *distribution)
{
    if (distribution->count < 2)
        return 0;
    long double count = (long double)distribution->count;
    long double distances =
        (long double)(distribution->sum - (__int128_t)distribution->first * distribution->count);
    long double spread = (long double)distribution->squares - distances * distances / count;
    return (double)sqrtl(MAX(spread, 0) / (count - 1));
}
