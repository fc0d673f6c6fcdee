/* The durations or sizes of spans, grouped by name. */
#pragma once

#include "analysis/groups.h"
#include "analysis/span_names.h"

enum span_measure {
    MEASURE_TIME,
    MEASURE_TIME_BY_DIMENSIONS, /* a group for each grid and block as well */
    MEASURE_BYTES, /* spans of unknown size are left out */
};

struct span_grouping {
    uint64_t kinds;
    enum span_measure measure;
    enum naming naming;
    /* If set, there are no medians, and spans with names beyond that many are left out. */
    size_t tally_limit;
    bool counts_instants;
};

struct span_group {
    struct distribution values;
    const struct span_name *name;
    const int64_t *dimensions; /* if measured: the grid's three, then the block's */
};

struct span_groups {
    struct groups groups; /* by total descending, then by name */
    double total;
    struct span_names *names;
};

void span_groups_compute(struct span_groups *out, const struct analysis_input *input,
                         const struct span_grouping *grouping);
void span_groups_free(struct span_groups *groups);
