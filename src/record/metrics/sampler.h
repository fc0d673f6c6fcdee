/* The helper that polls the providers while the program runs. */
#pragma once

#include "record/metrics/helper.h"

struct sampler_task {
    const struct metrics_request *request;
    size_t pass;
    bool with_counters;
};

void sampler_run(const void *context);

/* For providers. The value holds from that time until the next. */
void sampler_add_value(const struct metric *metric, int64_t monotonic_raw_ns, double value);
