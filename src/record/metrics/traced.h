/* Metrics that follow from a device's traced work, whoever made the device. */
#pragma once

#include "record/metrics/rows.h"
#include "store/merge.h"

/* Starts a merge of the series that are under the GPU's devices, and have one of those kinds. */
void traced_merge(struct merge *merge, struct store *store, const struct track_ids *devices,
                  enum shape shape, uint64_t kinds);

/* `store` is the model's own report, as it was last sealed. */
void traced_metrics_add(struct model *model, struct store *store, struct metered_gpu *gpu,
                        int64_t period);
