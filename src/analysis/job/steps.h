/* Each rank's time, step by step. */
#pragma once

#include "analysis/job/job.h"

/* Its times are the job's. */
struct rank_step {
    int64_t rank, step; /* the rank's number; the first step, if it stands for several */
    struct interval time;
    int64_t compute, transfer, wait;
    int64_t track; /* a row of that rank, in its report */
};

struct rank_steps {
    VEC(struct rank_step) all; /* by rank, and then by step */
    int64_t stride; /* how many steps each stands for */
    bool are_named; /* by ranges; or else each ends with a collective or a message */
};

/* A rank gets no more than `most` of them. Free `all`. */
struct rank_steps job_steps(struct job *job, size_t most);
