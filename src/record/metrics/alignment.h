/* Maps the times of one run of a program onto those of another, so that kernels meet their twins:
 * the nth of a name in one is the nth of that name in the other. Time between is stretched. */
#pragma once

#include "record/metrics/rows.h"
#include "store/reader.h"

struct anchor {
    int64_t from, to;
};

struct alignment {
    VEC(struct anchor) anchors; /* rising in both */
    size_t unmatched; /* kernels of either run */
};

struct run_on_gpu {
    struct store *store;
    const struct track_ids *devices;
};

struct alignment alignment_find(struct run_on_gpu from, struct run_on_gpu to);
int64_t alignment_apply(const struct alignment *alignment, int64_t ts);
