/* --check-gpu-metrics-list. It runs vendors' libraries, and leaves freeing to the process's end. */
#pragma once

#include "record/metrics/pm_chip.h"

struct pm_chips {
    struct pm_chip *items;
    size_t count, capacity;
};

/* Those of the architectures that were named; or else this machine's; or else, `or_all`, one of
 * each architecture. */
bool metrics_find_chips(const struct metrics_request *request, bool or_all, struct pm_chips *chips,
                        struct error *error);
/* Gives the exit status. */
int metrics_check(const struct metrics_request *request);
