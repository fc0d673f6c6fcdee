/* What /proc says of each process: its memory, and where perf does not count them, its faults. */
#pragma once

#include <stdint.h>

struct image;
struct model;
struct recording;

/* A counter that shows how fast a count grows. */
struct rate {
    uint32_t track;
    int64_t since;
    double count, shown;
};

struct usage {
    uint32_t resident_track, watermark_track;
    double resident, watermark;
    struct rate faults;
};

/* The rate is stored at the start of the time that it was measured over. */
void rate_update(struct model *model, struct rate *rate, uint32_t parent, const char *name,
                 int64_t ts, double count);

void usage_poll(struct recording *recording, int64_t now);
