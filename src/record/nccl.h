/* What records mean, for those of NCCL's plugin: a row for each communicator, under it one for
 * each channel, and under those the slots of the network's pipeline. */
#pragma once

#include "record/parsed.h"

void nccl_record(struct process *process, const struct parsed *record);
/* Ends the operations whose channels have been quiet for a while. */
void nccl_settle(struct process *process, int64_t now);
void nccl_finish(struct process *process, int64_t ts, unsigned flags);
