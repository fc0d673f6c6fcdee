/* What is kept of a run for comparing it with another: the time of each name, and its noise. */
#pragma once

#include "analysis/answer/answer.h"

/* A sum of times, and the variance that it would have from run to run if steps or instances were
 * independent. That is NaN where there is only one of them. */
struct amount {
    double time, variance, count;
};

enum basis { BASIS_RUN, BASIS_STEP, BASIS_COUNT };

struct profile_entry {
    char *name, *shown;
    const char *category; /* kernel, copy, call, range or function */
    struct amount by[BASIS_COUNT];
};

struct run_profile {
    VEC(struct profile_entry) entries;
    struct interner keys; /* of the entries */
    struct amount length[BASIS_COUNT]; /* of the run, and of its mean steady step */
    double kernel_time;
    char *step_kind; /* the commonest; NULL if steps do not stand for the run */
    double guessed_step_size; /* in spans; 0 if the steps were not guessed */
    enum bound verdict;
    struct findings findings; /* their evidence is of no use */
    double scope;
};

struct run_profile run_profile_of(struct store *store, struct filter window);
void run_profile_free(struct run_profile *profile);
/* NULL if it has none like that. */
const struct profile_entry *run_profile_find(const struct run_profile *profile,
                                             const struct profile_entry *like);
