/* What changed from one run to another: all that `tutti diff` says. */
#pragma once

#include "analysis/answer/run_profile.h"
#include "analysis/table.h"

enum judgement {
    JUDGED_SLOWER,
    JUDGED_FASTER,
    JUDGED_NEW,
    JUDGED_GONE,
    JUDGED_UNCLEAR,
    JUDGED_NOISE
};

extern const char *const judgement_names[];

struct difference {
    const struct profile_entry *entry;
    struct amount before, after;
    enum judgement judgement;
};

struct diff {
    struct run_profile runs[2];
    enum basis basis; /* steps, if both have them and they are alike */
    struct difference length;
    VEC(struct difference) all; /* the real changes first, and the larger first */
    double common_share; /* of the time of either, under names that both have */
    VEC(char *) sentences;
};

struct diff diff_of(struct store *before, struct store *after, struct filter window);
void diff_free(struct diff *diff);

static inline bool diff_has_little_in_common(const struct diff *diff)
{
    return diff->common_share < 0.3;
}

/* In percent. */
double difference_growth(const struct difference *difference);
void diff_write_table(const struct diff *diff, bool short_names, size_t limit,
                      struct table_sink *sink);
