/* The CPU's own counters, where it has them, and page faults: a row each for all that is watched.
 */
#pragma once

#include <linux/perf_event.h>

#include "record/recording.h"

enum { COUNTED_EVENTS = 5 };

struct event_counts {
    struct event_count {
        VEC(int) fds;
        struct rate rate;
    } events[COUNTED_EVENTS];
    int64_t next_reading;
};

/* `like` says when to begin, and whether to include the kernel and children. */
void event_counts_watch(struct event_counts *counts, const struct perf_event_attr *like, pid_t pid,
                        int cpu);
void event_counts_read(struct event_counts *counts, struct recording *recording, int64_t now,
                       bool is_final);
void event_counts_free(struct event_counts *counts);
