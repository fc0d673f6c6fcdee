/* The durations of spans, grouped by a key that is made from their labels. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/input.h"

struct span_grouping {
    uint64_t kinds;
    /* May depend only on the label and on the row's kind and flags. */
    void (*add_key)(struct buffer *key, const struct label *label, const struct row *row);
    /* If set, there are no medians, and spans with keys beyond that many are left out. */
    size_t tally_limit;
};

struct span_group {
    const char *key;
    struct distribution durations;
};

struct span_groups {
    VEC(struct span_group) groups; /* by total descending, then by key */
    double total;
    bool incomplete; /* the tally's limit was reached */
    struct interner keys;
};

void span_groups_compute(struct span_groups *out, const struct analysis_input *input,
                         const struct span_grouping *grouping);
void span_groups_free(struct span_groups *groups);
