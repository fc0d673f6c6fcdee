/* When each context's PC sampling starts, is drained and stops. All of these do nothing unless
 * samples were asked for, and nothing in a fork. */
#pragma once

#include "probe/cuda/cupti.h"

/* `is_late` if there may be contexts already; each is then sampled from its next launch. */
void pc_sampling_start(bool is_late);
void pc_sampling_drain(void);
void pc_sampling_stop(void);

void pc_sampling_note_resource(uint32_t event, const struct cupti_resource *resource);
void pc_sampling_note_launch(void *context);
