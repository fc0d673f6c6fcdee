/* PC samples, as stacks of kernel, source line and stall reason. They have no times, so those of
 * one stack are added up before they are stored. */
#pragma once

#include "record/cuda/state.h"
#include "record/parsed.h"

/* A record of the kind WIRE_CUDA_PC_BATCH. */
void cuda_add_pc_samples(struct cuda *cuda, const struct parsed *record);
/* Facts of other topics are ignored. */
void cuda_note_sampling(struct cuda *cuda, const struct parsed *record);
void cuda_pc_samples_advance(struct cuda *cuda, int64_t now);
void cuda_pc_samples_finish(struct cuda *cuda);
