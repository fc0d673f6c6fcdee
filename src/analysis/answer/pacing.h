/* What the frames of a graphics program add to an answer. */
#pragma once

#include "analysis/answer/findings.h"
#include "analysis/frames/totals.h"

enum { MOST_STUTTERS = 10 };

struct pacing {
    struct frame_totals totals; /* the count is 0 if there are no frames */
    struct judged_frame stutters[MOST_STUTTERS]; /* the greatest excess first */
    size_t stutter_count;
    struct judged_frame worst_of_cause[STUTTER_CAUSE_COUNT];
};

void pacing_find(struct pacing *pacing, const struct graph *graph, struct interval scope);
/* What binds the frames, their rate and their stutters. */
void pacing_add_summary(struct buffer *out, const struct pacing *pacing);
/* One for each cause of stutters. */
void pacing_add_findings(struct findings *findings, const struct pacing *pacing,
                         struct graph *graph);
