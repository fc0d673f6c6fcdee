#include "analysis/path/intervals.h"

static bool join(struct interval *known, struct interval interval)
{
    if (interval.from > known->to || interval.to < known->from)
        return false;
    *known = (struct interval){MIN(known->from, interval.from), MAX(known->to, interval.to)};
    return true;
}

void intervals_add(struct intervals *set, struct interval interval)
{
    if (interval.to > interval.from && !(set->count && join(&vec_last(set), interval)))
        *vec_push(set) = interval;
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct interval *)left)->from, ((const struct interval *)right)->from);
}

void intervals_settle(struct intervals *set)
{
    size_t kept = 0, rising = 1;
    while (rising < set->count && set->items[rising - 1].from <= set->items[rising].from)
        rising++;
    if (rising < set->count)
        vec_sort(set, compare_starts);
    vec_each (interval, set)
        if (!kept || !join(&set->items[kept - 1], *interval))
            set->items[kept++] = *interval;
    set->count = kept;
}

int64_t intervals_overlap(const struct intervals *set, struct interval interval)
{
    int64_t sum = 0;
    for (size_t at = FIRST_INDEX(set->count, i, set->items[i].to > interval.from);
         at < set->count && set->items[at].from < interval.to; at++)
        sum += interval_length(interval_within(set->items[at], interval));
    return sum;
}
