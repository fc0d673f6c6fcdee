/* The tracks of each GPU's metrics, which appear with their first values. */
#pragma once

#include "model/model.h"
#include "record/metrics/helper.h"

struct track_ids {
    uint32_t *items;
    size_t count, capacity;
};

struct metered_gpu {
    struct gpu_identity identity;
    struct track_ids devices; /* the rows of its traced work, in any process */
    bool traces[METRIC_COUNT]; /* which metrics are to be computed from that */
    uint32_t track;
    struct track_ids groups;
};

struct metered_gpus {
    struct metered_gpu *items;
    size_t count, capacity;
};

uint32_t metered_gpu_add_counter(struct model *model, struct metered_gpu *gpu, const char *category,
                                 const char *title, const char *unit);

/* Tells each GPU which of the traced devices it is. Those that are none are added, like `other`,
 * unless that is NULL. */
void metered_gpus_find_devices(struct metered_gpus *gpus, const struct model *model,
                               const struct metered_gpu *other);
/* By each track's new id, which is 0 for one that is gone. */
void metered_gpus_renumber(struct metered_gpus *gpus, const uint32_t *new_tracks);
/* Stores what was found, for those that have metrics. */
void metered_gpus_note_devices(const struct metered_gpus *gpus, struct model *model);
void metered_gpus_free(struct metered_gpus *gpus);
