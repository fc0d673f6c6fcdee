/* Tells which activity a span of a thread stands for. */
#pragma once

#include "analysis/frames/measure.h"

enum { SPAN_IS_PREEMPTION = ACTIVITY_COUNT };

/* A zeroed one is empty. It serves one store. */
struct activity_cache {
    struct activity_slot {
        uint32_t label;
        uint8_t kind, activity;
    } slots[1024];
};

/* An activity, or SPAN_IS_PREEMPTION. ACTIVITY_RUNNING for a span that says nothing. */
unsigned activity_of(struct activity_cache *cache, struct store *store, const struct row *span);
