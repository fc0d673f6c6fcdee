/* Exact statistics of non-negative integers, the median included, in bounded memory.
 *
 * A few values are kept and sorted. Many are counted in a histogram, which places the median in a
 * bucket; unless that bucket is one value wide, the same values must be added again, and each such
 * pass narrows it by 12 bits. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* The search for the value of one rank. */
struct rank_search {
    uint64_t low, width; /* where it lies; found once the width is 1 */
    uint64_t rank; /* among the values there */
    uint64_t *cells;
};

struct distribution {
    unsigned percentile; /* if set, it is sought in place of the median */
    uint64_t count;
    int64_t min, max, first;
    __int128_t sum;
    __uint128_t squares; /* of the distances from `first` */
    VEC(int64_t) values;
    uint64_t *buckets;
    bool narrowing;
    struct rank_search middle[2];
};

void distribution_add(struct distribution *distribution, int64_t value);
/* True if the values have to be added once more. */
bool distribution_end_pass(struct distribution *distribution);
/* To add up the same pass of several processes: the first packs what this pass has added, and takes
 * that out; the second adds such a part. */
void distribution_hand_over(struct distribution *distribution, struct buffer *out);
void distribution_take_in(struct distribution *distribution, struct view *bytes);
void distribution_free(struct distribution *distribution);

/* Only the count, sum, minimum and maximum, in no memory at all. */
static inline void distribution_tally(struct distribution *distribution, int64_t value)
{
    if (UNLIKELY(!distribution->count++))
        distribution->min = distribution->max = distribution->first = value;
    distribution->min = MIN(distribution->min, value);
    distribution->max = MAX(distribution->max, value);
    distribution->sum += value;
}

int64_t distribution_total(const struct distribution *distribution);
double distribution_mean(const struct distribution *distribution);
double distribution_median(const struct distribution *distribution);
/* By nearest rank: the least value that so many percent do not exceed. */
int64_t distribution_percentile(const struct distribution *distribution);
/* Of a sample: with n - 1, and 0 for a single value. */
double distribution_deviation(const struct distribution *distribution);
