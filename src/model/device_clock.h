/* Maps a device's nanoseconds onto the report's time.
 *
 * Each observation says that a device time fell within an interval of report time: a timer read
 * between two host readings, a command stamped during its launch call, an end before its callback.
 * The offset moves only as far as an observation forces it, which follows drift without jitter. */
#pragma once

#include "model/model.h"

struct device_clock {
    char domain[48];
    bool calibrated;
    bool has_timer; /* that the host has read */
    int64_t offset;
    int64_t guesses[2]; /* the offsets of host clocks that a driver may be using */
    int64_t last_device_end, last_end;
    int64_t next_snapshot_ts;
};

void device_clock_observe(struct device_clock *clock, int64_t device_ns, int64_t earliest,
                          int64_t latest);
/* The report time of work's start. It keeps the device's order, and is not before `earliest`. */
int64_t device_clock_place(struct device_clock *clock, struct model *model, int64_t device_start,
                           int64_t device_end, int64_t earliest);
