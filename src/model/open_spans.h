/* Spans that are open, in nests or by handle. Checkpoints and spools must keep them. */
#pragma once

#include "model/model.h"

/* A span that ends by handle, in any order. Its track takes no nest. */
struct open_span *span_start(struct model *model, const struct event *event);
/* Frees the handle. */
struct event_ref span_stop(struct model *model, struct open_span *span, int64_t ts, unsigned flags);

void model_announce_open_spans(struct model *model);
/* Makes the next checkpoint hold all of them, as a new file needs. */
void model_announce_anew(struct model *model);
/* Their rows have no length and no arguments to read. */
void model_visit_open_spans(struct model *model, void (*visit)(void *context, const struct row *),
                            void *context);
/* See store/passing_labels.h. */
void model_turn_labels(struct model *model, int64_t now);
/* For a spool: a track that has nearly used up its events' numbers begins them again, leaving out
 * those of open spans. */
void model_reuse_numbers(struct model *model);
