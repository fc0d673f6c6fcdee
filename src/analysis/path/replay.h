/* Plays a graph again with some of its time scaled. Threads and work keep their order, and each
 * wait lasts until its causes have come again. With nothing scaled it gives the recorded times. */
#pragma once

#include "analysis/path/path.h"

/* A thread's time, scaled from `ts` until the next. */
struct stretch {
    int64_t ts;
    double factor, wait_factor;
    double gained; /* before `ts` */
};

struct scaling {
    struct interval within;
    double *of_name; /* for work and gaps that start within that */
    struct stretches {
        struct stretch *items;
        size_t count, capacity;
    } * of_actor;
};

struct replayed {
    double gain; /* of the whole run; negative for a loss */
    double gain_on_path; /* what it would be if the critical path stayed the same */
};

struct replayed replay(const struct path *path, const struct scaling *scaling);
