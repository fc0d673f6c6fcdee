/* The rows of a GPU's metrics: gpu_metrics > metric_group > counter. They belong to no process. */
#pragma once

#define GPU_METRICS_ROW "gpu_metrics"
#define METRIC_GROUP_ROW "metric_group"

/* A key in meta, made with the id of a process's device row. Its value is the id of the
 * gpu_metrics row of the same GPU. */
#define META_METRICS_OF_DEVICE "gpu_metrics_of_track."
#define METRICS_OF_DEVICE META_METRICS_OF_DEVICE "%u"
