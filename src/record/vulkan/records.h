/* What the Vulkan layer's records mean. */
#pragma once

#include "record/parsed.h"

/* `call` caused the record, and may be none. Records must come in order of time. */
void vulkan_record(struct process *process, const struct parsed *record, struct event_ref call);
void vulkan_finish(struct process *process);
