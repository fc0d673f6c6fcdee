/* The start and end of CUDA's tracing. The driver calls in as it initialises. */
#pragma once

/* For a probe that was loaded into a running program. */
void cuda_join(void);
void cuda_leave(void);
