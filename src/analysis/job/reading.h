/* One rank's communication, as its report tells it. */
#pragma once

#include "analysis/job/job.h"

struct rank_reading {
    struct exchanges exchanges; /* by arrival */
    VEC(struct route) routes;
    struct interner names;
    struct intervals communicating, computing; /* the second on devices */
};

/* Also sets the rank's life, thread and `has_device_work`. It empties `out` first. */
void rank_read(const struct job *job, struct job_rank *rank, struct rank_reading *out);
void rank_reading_free(struct rank_reading *reading);
