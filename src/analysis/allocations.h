/* What became of the allocations of one pool of device or pinned memory. */
#pragma once

#include "analysis/input.h"

enum allocation_fate {
    FATE_ALLOCATED, /* within the window */
    FATE_AT_PEAK, /* live when the pool was fullest within it */
    FATE_NEVER_FREED, /* live at its end */
    FATE_REFUSED,
    FATE_COUNT,
};

struct allocation {
    uint32_t label, stack;
    double bytes;
};

typedef void allocation_visitor(void *context, enum allocation_fate fate,
                                const struct allocation *allocation);

static inline bool series_has_allocations(const struct series *series)
{
    return series->shape == SHAPE_INSTANT && (series->kinds & KIND_BIT(KIND_MEMORY));
}

const struct track *allocations_pool(const struct store *store, const struct series *series);

/* Each allocation is visited once for each fate that it has. */
void allocations_visit(struct store *store, const struct series *series, struct filter window,
                       allocation_visitor *visit, void *context);
