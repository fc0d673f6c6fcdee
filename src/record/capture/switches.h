/* Each process's recording switch and plan, and the samplers that follow them. See wire/gate.h. */
#pragma once

#include "record/parsed.h"

struct capture;

/* Makes all agree with the capture. Processes must have been drained since the news were taken. */
void switches_apply(struct capture *capture);
/* Stores the spans that silent threads have had open since before they were last switched on. */
void switches_store_held_spans(struct capture *capture);
/* A capture begins or ends there. */
void switches_mark_edge(struct capture *capture, int64_t ts);
void switches_store_held(struct process *process, int64_t now, unsigned flags);
bool switches_any_device(const struct capture *capture);

void switches_hear(struct process *process, const struct parsed *record);
/* A process that ends no longer holds a capture open. */
void switches_release(struct process *process, int64_t ts);
/* When a span began whose thread found at `noticed` that a pause was over. */
int64_t switches_time_of_held(const struct process *process, int64_t noticed);
