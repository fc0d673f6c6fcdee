/* The double's PC sampling. CUPTI_DOUBLE may also name the faults denied, busy, unsupported and
 * fixed_period. With CUPTI_FOR_LINES, that real library reads the cubins, which needs no GPU. */
#pragma once

#include <cupti_pcsampling.h>

#include "cupti_double.h"

enum { DOUBLE_MOST_REASONS = 64, DOUBLE_DEFAULT_PERIOD = 11 };

struct double_pc {
    uint64_t crc, offset;
    char *function;
    size_t stall_count;
    CUpti_PCSamplingStallReason stalls[DOUBLE_MOST_REASONS];
};

/* What a context's hardware has to tell, besides its PCs. */
struct double_remarks {
    uint64_t dropped, of_driver;
    bool is_full, is_dead;
};

/* Before the first context. */
void double_add_reason(uint32_t index, const char *name);
CUcontext double_context(uint32_t device);

/* These do nothing unless the context is being sampled. A late PC comes only with the end. */
void double_add_pc(CUcontext context, const struct double_pc *pc, bool is_late);
void double_remark(CUcontext context, struct double_remarks remarks);

bool double_is_sampled(CUcontext context);
/* Whether the tool has been given all but the late PCs. */
bool double_is_drained(CUcontext context);

void double_add_line(const struct double_pc *pc, const char *folder, const char *file,
                     uint32_t line);
