/* What a span's name says about it. This is all that the analyses know of any vendor. */
#pragma once

#include "base/error.h"
#include "store/row.h"

enum trait {
    /* Device work has one of these three, or is only a marker. */
    IS_COMPUTE = 1 << 0,
    IS_COPY = 1 << 1,
    IS_COMMUNICATION = 1 << 2, /* also of a collective's range */
    IS_TUNED = 1 << 3, /* a library's kernel, whose occupancy is chosen */

    IS_SYNC = 1 << 4,
    IS_COPY_CALL = 1 << 5,
    IS_ASYNCHRONOUS = 1 << 6,
    IS_ALLOCATION = 1 << 7,

    IS_LOCK = 1 << 8,
    IS_GIL = 1 << 9,
    IS_SEMAPHORE = 1 << 10,
    IS_BARRIER = 1 << 11,
    IS_WAIT_FOR_THREAD = 1 << 12,
    IS_SLEEP = 1 << 13,
    IS_IO = 1 << 14,
    IS_RECEIVING = 1 << 15,
    IS_SENDING = 1 << 16,

    IS_STEP = 1 << 17,
    IS_PHASE = 1 << 18, /* names a kind of step */
    IS_LOADER = 1 << 19,
    IS_INPUT = 1 << 20,
    IS_NO_STEP = 1 << 21,
    IS_BACKWARD = 1 << 22,
    IS_WIDE_SYNC = 1 << 23, /* waits for all streams */
    IS_SPINNING = 1 << 24, /* of a sampled function */
    IS_COMPILATION = 1 << 25,
    IS_PRESENTATION = 1 << 26,
    IS_OPTIMIZER = 1 << 27,
};

#define WORK_TRAITS (IS_COMPUTE | IS_COPY | IS_COMMUNICATION)

unsigned traits_of(const char *name, enum event_kind kind, bool is_work);

/* For the rest of this process, kernels whose names match are of that one of WORK_TRAITS. The
 * pattern is an extended regular expression. Later ones come first. */
bool traits_add_kernel_class(const char *pattern, enum trait class, struct error *error);
