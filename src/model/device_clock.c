#include "model/device_clock.h"

#include "base/clock.h"

/* How far the recorder's own conversion from ticks may be off. */
enum { HOST_ERROR_NS = 150 };

void device_clock_observe(struct device_clock *clock, int64_t device_ns, int64_t earliest,
                          int64_t latest)
{
    int64_t lowest = earliest == INT64_MIN ? INT64_MIN : earliest - HOST_ERROR_NS - device_ns;
    int64_t highest = latest + HOST_ERROR_NS - device_ns;
    if (!clock->calibrated) {
        clock->calibrated = true;
        clock->offset = earliest == INT64_MIN ? highest : lowest;
        for (size_t i = COUNT_OF(clock->guesses); i-- > 0;)
            if (clock->guesses[i] >= lowest && clock->guesses[i] <= highest)
                clock->offset = clock->guesses[i];
        clock->last_device_end = INT64_MAX;
    }
    clock->offset = MAX(MIN(clock->offset, highest), lowest);
}

int64_t device_clock_place(struct device_clock *clock, struct model *model, int64_t device_start,
                           int64_t device_end, int64_t earliest)
{
    int64_t start = MAX(device_start + clock->offset, earliest);
    if (device_start >= clock->last_device_end)
        start = MAX(start, clock->last_end);
    if (device_end > clock->last_device_end || clock->last_device_end == INT64_MAX) {
        clock->last_device_end = device_end;
        clock->last_end = start + (device_end - device_start);
    }
    if (start >= clock->next_snapshot_ts) {
        model_clock_snapshot(model, clock->domain, device_start, start);
        model_set_meta(model, "device_clock", clock->has_timer ? "timer" : "launch calls");
        clock->next_snapshot_ts = start + NS_PER_S;
    }
    return start;
}
