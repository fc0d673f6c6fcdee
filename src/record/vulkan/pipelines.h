/* Describes a process's pipelines on its row of them. docs/sql.md lists the events. */
#pragma once

#include "record/parsed.h"

/* Takes a WIRE_PIPELINE. `call` is the span that created the pipeline, if that was recorded. */
void pipeline_record(struct process *process, const struct parsed *record, struct event_ref call);
/* A compilation's span waits a moment for its pipeline's name. This stores those that are due. */
void pipelines_settle(struct process *process, int64_t now);
void pipelines_finish(struct process *process);
