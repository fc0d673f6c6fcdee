/* Who waited for whom. A rank waits from the start of its call until the other end arrives; the
 * rest of the call is transfer. While the late one was itself waiting, the blame passes on. */
#pragma once

#include "analysis/job/board.h"

/* What an exchange's end depended on. */
struct cause {
    struct post post; /* its rank is NO_RANK if there is nothing */
    const struct meeting *meeting; /* NULL for a message */
};

struct rank_wait {
    struct interval time;
    int64_t culprit; /* who has most of the blame */
    size_t exchange;
};

/* All in the job's time. */
struct rank_ledger {
    const struct job_rank *rank;
    struct exchanges exchanges;
    VEC(struct cause) causes; /* one for each */
    VEC(struct rank_wait) waits; /* in order, and apart */
    struct intervals waiting, communicating, computing;
    struct interval life;
};

/* Shows each rank that this member holds. */
void job_visit(struct job *job,
               void (*visit)(const struct job *job, const struct rank_ledger *ledger,
                             void *context),
               void *context);

/* Only the first three times. */
struct rank_times ledger_times(const struct rank_ledger *ledger, struct interval within);
