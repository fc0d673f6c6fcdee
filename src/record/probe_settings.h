/* What the probe is told of the options. */
#pragma once

#include "record/recorder.h"
#include "record/timebase.h"

struct probe_settings {
    unsigned options;
    char *text; /* for WIRE_SESSION_VARIABLE; to free */
};

struct probe_settings probe_settings_for(const struct record_options *options,
                                         const struct timebase *timebase, bool samples_by_timers,
                                         const char *socket);
