/* The rows of a summary while they are being added up. A group is a struct of the report's own,
 * which begins with its distributions. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/table.h"
#include "base/interner.h"

struct groups {
    size_t group_size, distribution_count;
    VEC(void *) all;
    struct interner keys;
    bool is_repeat; /* the values are being added again, for the medians: count nothing else */
};

/* A new group is zeroed. Use only one of these two on the same groups. */
void *groups_add(struct groups *groups);
void *groups_find(struct groups *groups, const void *key, size_t key_size);
/* True if the values have to be added once more. */
bool groups_end_pass(struct groups *groups);
void groups_free(struct groups *groups);

enum { STATISTIC_COUNT = 5 };

/* All but the median are a little more expendable than `expendable`. */
#define STATISTIC_COLUMNS(prefix, unit, type, expendable, median_expendable, what) \
    {prefix "Avg (" unit ")", type, (expendable) + 1, "mean " what}, \
        {prefix "Med (" unit ")", type, median_expendable, "median " what}, \
        {prefix "Min (" unit ")", type, (expendable) + 3, "least " what}, \
        {prefix "Max (" unit ")", type, (expendable) + 2, "greatest " what}, \
    { \
        prefix "StdDev (" unit ")", type, (expendable) + 4, "sample deviation of the " what \
    }

/* Fills the cells of those columns, and gives the cell after them. */
struct cell *add_statistics(struct cell *cells, const struct distribution *values);
