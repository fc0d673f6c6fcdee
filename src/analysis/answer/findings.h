/* The symptoms that cost enough to tell, in words. */
#pragma once

#include "analysis/answer/symptoms.h"

enum { MOST_EVIDENCE = 3 };

struct finding {
    const char *kind, *title, *advice;
    char *detail;
    int64_t cost;
    struct ledger_entry evidence[MOST_EVIDENCE]; /* the first is what it is about */
    size_t evidence_count;
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

struct findings findings_of(const struct symptoms *symptoms, const struct graph *graph);
/* The costliest first. */
void findings_sort(struct findings *findings);
void findings_free(struct findings *findings);

/* An entry's name for a sentence, with its sampled function or its caller. */
void findings_add_name(struct buffer *out, const struct graph *graph,
                       const struct ledger_entry *entry);
