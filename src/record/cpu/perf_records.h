/* What perf's records mean. They must come in order of time. */
#pragma once

#include "record/cpu/perf_queue.h"
#include "record/recording.h"

/* The registers that samples carry, as a mask in the kernel's numbers. */
#if defined(__aarch64__)
#define PERF_REGISTERS ((UINT64_C(1) << 33) - 1)
#else
#define PERF_REGISTERS UINT64_C(0xff01ff)
#endif

enum { PERF_CHAIN_LIMIT = 127 }; /* the kernel's default */

/* `weight` is that of a sample. */
void perf_record_apply(struct recording *recording, const struct perf_record *record, int64_t ts,
                       int64_t weight);

/* For a process that ran before it was watched: reads what perf will not tell. */
struct image *perf_discover(struct recording *recording, int64_t pid, int64_t ts);
void perf_adopt_thread(struct image *image, int64_t tid, int64_t ts);
