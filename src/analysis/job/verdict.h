/* What held a job up, as far as it lies between its ranks. */
#pragma once

#include "analysis/job/activities.h"

struct job_finding {
    const char *kind, *advice;
    char *title, *detail;
    int64_t cost;
    int64_t rank; /* its number, or NO_RANK */
    struct interval example;
    int64_t event; /* in that rank's report; may be 0 */
};

struct job_verdict {
    VEC(struct job_finding) findings; /* the most pressing first */
    VEC(struct rank_summary {
        int64_t number;
        struct rank_times times;
    }) ranks;
    VEC(char *) notes;
    char *summary; /* NULL if there is nothing to say first */
    int64_t straggler, absentee; /* numbers, or NO_RANK */
    struct last_place last_place; /* the absentee's */
    int64_t clock_error; /* the largest; NO_VALUE if one is not known */
    char *clocks; /* the same, in words */
};

struct job_verdict *job_judge(struct job *job);
void job_verdict_free(struct job_verdict *verdict);

/* The clock that a rank had before its report was merged, or else has now. */
struct job_clock rank_original_clock(const struct job *job, const struct job_rank *rank);
/* A sentence on how well they agree, to free. */
char *job_describe_clocks(const struct job *job);
extern const char *const clock_basis_names[CLOCK_BASIS_COUNT];

/* For job_judge. */
void job_find_hang(struct job *job, struct job_verdict *verdict);
void job_find_straggler(struct job *job, struct job_verdict *verdict);
void job_find_sharing(struct job *job, struct job_verdict *verdict);
