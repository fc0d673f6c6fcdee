/* What records mean, for those about devices. They must come in the order of their stamps. */
#pragma once

#include "record/parsed.h"

void device_record(struct process *process, const struct parsed *record, enum wire_source source,
                   struct event_ref call);
/* Counts the work whose times never came, and frees all. */
bool devices_await_work(const struct process *process, int64_t from, int64_t until);
void devices_finish(struct process *process);
