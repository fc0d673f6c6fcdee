/* What held a run up: all that `tutti analyze` says. */
#pragma once

#include "analysis/answer/pacing.h"
#include "analysis/answer/steps.h"
#include "analysis/answer/what_if.h"
#include "analysis/job/verdict.h"

enum { MOST_SLOW_STEPS = 3 };

struct answer {
    struct graph *graph;
    struct path path;
    struct steps steps;
    struct slow_step slow_steps[MOST_SLOW_STEPS];
    size_t slow_step_count;
    struct pacing pacing; /* of the whole window */

    struct interval scope; /* of all below: the steady steps, or else the window */
    struct symptoms symptoms;
    enum bound verdict;
    char *summary;
    struct findings findings;
    struct ledger before, after; /* the path outside the scope */
    VEC(char *) notes; /* on what is missing or doubtful */

    struct job_verdict *job; /* NULL unless there are several ranks */

    bool has_prediction;
    struct replayed prediction, prediction_for_steps;
};

extern const char *const bound_names[BOUND_COUNT];

struct answer *answer_find(struct store *store, struct filter window);
/* For one report of a job that is too large to be read whole. Takes over the verdict. */
struct answer *answer_find_in_job(struct store *store, struct filter window,
                                  struct job_verdict *verdict, int64_t rank);
bool answer_predict(struct answer *answer, const struct changes *changes, struct error *error);
void answer_free(struct answer *answer);

static inline int64_t answer_recorded(const struct answer *answer)
{
    return interval_length(answer->graph->window);
}

double answer_predicted(const struct answer *answer);
/* The mean step, as recorded or as predicted. 0 if the verdict does not rest on steps. */
double answer_step_time(const struct answer *answer, bool as_predicted);
bool answer_changes_path(const struct answer *answer);
