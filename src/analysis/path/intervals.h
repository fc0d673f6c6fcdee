/* Sets of times. Add intervals in any order, and settle the set before asking it anything. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct interval {
    int64_t from, to;
};

struct intervals {
    struct interval *items;
    size_t count, capacity;
};

static inline int64_t interval_length(struct interval interval)
{
    return interval.to > interval.from ? interval.to - interval.from : 0;
}

static inline struct interval interval_within(struct interval interval, struct interval bounds)
{
    return (struct interval){MAX(interval.from, bounds.from), MIN(interval.to, bounds.to)};
}

/* The first index below `count` for which `is_past` holds of `index`, or `count`. It must hold for
 * all later ones too. */
#define FIRST_INDEX(count, index, is_past) \
    __extension__({ \
        size_t low_ = 0, high_ = (count); \
        while (low_ < high_) { \
            size_t index = low_ + (high_ - low_) / 2; \
            if (is_past) \
                high_ = index; \
            else \
                low_ = (index) + 1; \
        } \
        low_; \
    })

void intervals_add(struct intervals *set, struct interval interval);
void intervals_settle(struct intervals *set);
int64_t intervals_overlap(const struct intervals *set, struct interval interval);
