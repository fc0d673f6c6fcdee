/* The recorder's side of the GPUs' metrics: it stores what the sampler tells. */
#pragma once

#include "record/metrics/rows.h"

struct metric_row {
    struct row_description description;
    size_t gpu;
    uint32_t track; /* 0 until it has a value */
    bool has_early_value; /* from before the origin, and not yet stored */
    double early_value;
};

struct metrics {
    const struct metrics_request *request;
    struct helper sampler;
    bool is_done;
    size_t pass, pass_count;
    struct metered_gpus gpus;
    VEC(struct metric_row) rows;
    VEC(struct message_diagnostic) diagnostics; /* that came before there was a report */
    struct model *model;
    int64_t origin_raw_ns;
};

/* Starts sampling. NULL refuses the request. */
struct metrics *metrics_open(const struct metrics_request *request, size_t pass,
                             struct error *error);

/* These take NULL, for no metrics. */
void metrics_begin(struct metrics *metrics, struct model *model, int64_t origin_raw_ns);
void metrics_advance(struct metrics *metrics);
void metrics_stop(struct metrics *metrics, int64_t end);
/* It seals the report, so all else must be in. For an excerpt of the model that the metrics began
 * with, `new_tracks` has each track's id there; else it is NULL. */
void metrics_finish(struct metrics *metrics, struct model *model, const uint32_t *new_tracks);
void metrics_free(struct metrics *metrics);
