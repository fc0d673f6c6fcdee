/* Links for what waited for what: through events, through the legacy stream, and on the host. */
#pragma once

#include "record/cuda/state.h"

/* Calls must come in the order in which they began. */
void cuda_apply_order(struct cuda *cuda, const struct cuda_call *call);
void cuda_order_free(struct cuda *cuda);
