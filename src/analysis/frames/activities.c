#include "analysis/frames/activities.h"

#include "analysis/path/traits.h"

static unsigned activity_named(const char *name, enum event_kind kind)
{
    unsigned traits = traits_of(name, kind, false);
    switch (kind) {
    case KIND_OVERHEAD:
        return ACTIVITY_OVERHEAD;
    case KIND_API:
        return traits & IS_COMPILATION    ? ACTIVITY_COMPILATION
               : traits & IS_ALLOCATION   ? ACTIVITY_ALLOCATION
               : traits & IS_SYNC         ? ACTIVITY_FENCE
               : traits & IS_PRESENTATION ? ACTIVITY_PRESENTATION
                                          : ACTIVITY_DRIVER;
    case KIND_OS:
        return traits & IS_IO                ? ACTIVITY_IO
               : traits & IS_SLEEP           ? ACTIVITY_SLEEP
               : traits & IS_WAIT_FOR_THREAD ? ACTIVITY_THREAD
                                             : ACTIVITY_RUNNING;
    case KIND_THREAD_STATE:
        return strcmp(name, "Unscheduled") == 0 ? SPAN_IS_PREEMPTION
               : strcmp(name, "Waiting") == 0   ? ACTIVITY_BLOCKED
                                                : ACTIVITY_RUNNING;
    default:
        return ACTIVITY_RUNNING;
    }
}

unsigned activity_of(struct activity_cache *cache, struct store *store, const struct row *span)
{
    struct activity_slot *slot = &cache->slots[span->label % COUNT_OF(cache->slots)];
    if (slot->label != span->label || slot->kind != span->kind || !span->label)
        *slot = (struct activity_slot){
            span->label, span->kind,
            (uint8_t)activity_named(store_label(store, span->label).name, span->kind)};
    return slot->activity;
}
