#pragma once

#include "analysis/python/options.h"
#include "model/report.h"
#include "store/merge.h"

#define MEMORY_KINDS (KIND_BIT(KIND_MEMCPY) | KIND_BIT(KIND_MEMSET))
#define WORK_KINDS (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_DRAW) | MEMORY_KINDS)
#define COMMUNICATION_KINDS (KIND_BIT(KIND_COLLECTIVE) | KIND_BIT(KIND_MESSAGE))
#define DEVICE_KINDS (WORK_KINDS | KIND_BIT(KIND_GRAPH))

/* What an analysis looks at: the events of these reports that pass the filter. */
struct analysis_input {
    struct store *const *stores;
    size_t store_count;
    struct filter window;
    const char *device_source; /* if set, calls and device work of other sources are left out */
    bool short_names; /* see names.h */
    bool launched_only; /* gpu_time_sum and gpu_idle_sum leave out work that has no launch call */
    bool exact_rates; /* instead of Nsight Systems' rounding */
    struct python_options python;
    struct job *job; /* if the stores are ranks of one; may be NULL */
    struct team *team; /* if other processes have the rest of them; see REPORT_SPREADS */
};

/* True if the series may hold events that are spans of those kinds. */
static inline bool series_has_spans(const struct store *store, const struct series *series,
                                    uint64_t kinds)
{
    return series->shape == SHAPE_SPAN && (series->kinds & kinds) &&
           series_holds_events(store, series);
}

/* Rows that only group work, such as submits, do not roll up into their stream. */
static inline bool series_holds_device_work(const struct store *store, const struct series *series)
{
    return series_has_spans(store, series, UINT64_MAX) &&
           (store->catalog.tracks.items[series->track].flags & TRACK_ROLLS_UP) &&
           track_ancestor(&store->catalog, series->track, "stream");
}

/* Whether a sample with that label is of that source, and weighs nanoseconds. */
bool sample_label_is_time(struct store *store, uint32_t label, const char *source);
/* Reads no rows: a track's samples are taken to be like its first. */
bool series_has_sampled_time(struct store *store, const struct series *series, const char *source);

/* Likewise. A GPU's samples have no times, so a window does not apply to them. */
bool series_has_pc_samples(struct store *store, const struct series *series);

bool input_has_sampled_time(const struct analysis_input *input, const char *source);
bool input_has_ranks(const struct analysis_input *input);
bool input_has_kinds(const struct analysis_input *input, uint64_t kinds);
/* Starts a merge of the window's spans of those kinds. Other kinds may be among them. */
void input_merge_spans(const struct analysis_input *input, uint64_t kinds, struct merge *merge);
