/* Holds GPUs' clocks still. A helper does that, and undoes it however the recorder ends. */
#pragma once

#include "record/metrics/helper.h"

struct held_clocks {
    struct helper helper;
    VEC(struct gpu_identity) gpus; /* whose clocks may have been changed */
    const struct metrics_request *request;
};

/* False refuses the request. GPUs that cannot be held only get a warning. */
bool clocks_hold(struct held_clocks *clocks, const struct metrics_request *request,
                 void (*warn)(const char *), struct error *error);
/* Returns once they are as they were. Also safe on zeros. */
void clocks_release(struct held_clocks *clocks, void (*warn)(const char *));
