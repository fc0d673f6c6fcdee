/* What the Vulkan layer's records mean. */
#pragma once

#include "record/parsed.h"

/* `call` caused the record, and may be none. Records must come in order of time. */
void vulkan_record(struct process *process, const struct parsed *record, struct event_ref call);
bool vulkan_awaits_work(const struct process *process, int64_t from, int64_t until);
void vulkan_finish(struct process *process);
