/* What a rank spent its time on, and where it was last. Every member of the team must ask, and all
 * get the answer. */
#pragma once

#include "analysis/job/job.h"
#include "analysis/tally.h"

/* A row for each name and kind, with its time within the job's window. */
enum { ACTIVITY_NAME, ACTIVITY_KIND };
struct tally rank_activities(struct job *job, const struct job_rank *rank);

struct last_place {
    VEC(char *) frames; /* the innermost first */
    VEC(char *) open; /* the ranges and calls that had not ended, likewise */
};

struct last_place rank_last_place(struct job *job, const struct job_rank *rank);
void last_place_free(struct last_place *place);
