/* Calls of the runtime and the driver, which go straight to the wire and so outlast a kill. */
#pragma once

#include "probe/cuda/cupti.h"

/* Before the first call of a recording. */
void cuda_calls_start(void);
void cuda_call_heard(uint32_t domain, uint32_t id, const struct cupti_callback *call);
/* The thread's present call has made a node of a graph, and so launches nothing now. */
void cuda_call_makes_node(uint64_t node);
