/* What the wire holds of CUDA. The probe passes CUPTI's records on as they are, each with the
 * text that it points to as its name, and the recorder gives them their meaning. */
#pragma once

#include "wire/cupti_pc_abi.h"

#define WIRE_CUDA_VARIABLE "CUDA_INJECTION64_PATH"
#define WIRE_CUPTI_VARIABLE "TUTTI_CUPTI" /* the user's choice of library */
#define WIRE_CUDA_BLACKLIST_VARIABLE "TUTTI_CUDA_BLACKLIST"

/* For `tutti status`: it gives why CUDA is not traced, or an empty text. */
#define WIRE_CUDA_COMPLAINT_FUNCTION "tutti_cuda_complaint_v1"

enum wire_cuda_feature {
    WIRE_CUDA_KERNEL_API = 1,
    WIRE_CUDA_MEMORY_API = 2,
    WIRE_CUDA_SYNC_API = 4,
    WIRE_CUDA_OTHER_API = 8,
    WIRE_CUDA_KERNELS = 0x10,
    WIRE_CUDA_COPIES = 0x20,
    WIRE_CUDA_WAITS = 0x40,
    WIRE_CUDA_MIGRATIONS = 0x80,
    WIRE_CUDA_OVERHEAD = 0x100,
    WIRE_CUDA_PAGE_FAULTS = 0x200,
    WIRE_CUDA_WHOLE_GRAPHS = 0x400,
    WIRE_CUDA_SERIAL_KERNELS = 0x800,
    WIRE_CUDA_PC_SAMPLES = 0x1000,
};

/* PC samples are 2 to the power of the period apart, in cycles. It is given in the features' high
 * bits, where 0 leaves it to CUPTI. */
enum { WIRE_PC_SHORTEST_PERIOD = 5, WIRE_PC_LONGEST_PERIOD = 31, WIRE_PC_PERIOD_SHIFT = 24 };

static inline uint32_t wire_pc_period(uint64_t features)
{
    return features >> WIRE_PC_PERIOD_SHIFT & WIRE_PC_LONGEST_PERIOD;
}

/* Which records a call will have. */
enum wire_cuda_role {
    WIRE_CUDA_NO_ROLE,
    WIRE_CUDA_LAUNCHES,
    WIRE_CUDA_TRANSFERS,
    WIRE_CUDA_ORDERS,
    WIRE_CUDA_ALLOCATES, /* or frees */
    WIRE_CUDA_ROLE_COUNT,
};

/* With what `subject` and `value` then are. */
enum wire_cuda_topic {
    WIRE_CUDA_CALL, /* its correlation and role; it has begun. One that allocates has its name */
    WIRE_CUDA_RETURN, /* its correlation. Not for a launch that succeeded */
    WIRE_CUDA_NO_WORK, /* its correlation; it failed, or made a graph's node */
    WIRE_CUDA_DEVICE_REFUSAL, /* its correlation and the bytes */
    WIRE_CUDA_PINNED_REFUSAL,
    WIRE_CUDA_START, /* CUPTI's version, and its clock at the record's ticks */
    WIRE_CUDA_END, /* all records have been flushed */
    WIRE_CUDA_DROPPED, /* how many records */
    WIRE_CUDA_CONTEXT, /* its handle and id */
    WIRE_CUDA_STREAM,
    WIRE_CUDA_NODE, /* its id */
    WIRE_CUDA_CLONED_NODE, /* its id and the original's */
    WIRE_CUDA_EXECUTABLE, /* its id and its graph's */
    WIRE_CUDA_RIVAL_REFUSED, /* another tool tried to subscribe */
    WIRE_CUDA_RIVAL_TOOK_RECORDS,
    WIRE_CUDA_SAMPLING_FAILED, /* CUPTI's error, which the name names; or one of the next constants
                                */
    WIRE_CUDA_SAMPLES_DROPPED, /* how many */
    WIRE_CUDA_SAMPLES_OVERFLOWED,
    WIRE_CUDA_SAMPLES_ABANDONED, /* a context's last could not be drained */
    WIRE_CUDA_PCS_DISCARDED, /* how many instructions lost their last samples */
};

enum { WIRE_CUDA_LACKS_SAMPLING = 0x10000, WIRE_CUDA_PERIOD_REFUSED };

struct wire_cuda_fact {
    uint64_t subject, value, topic, unused;
};

/* The record's bytes follow, as many as a cupti_record holds at most. */
struct wire_cuda_activity {
    uint64_t size, unused;
};

enum { WIRE_CUDA_PC_BATCH = 0x10000 }; /* a kind of record that is ours */

/* Samples of the function that the record names, or with no name of the driver's own kernels.
 * `count` of them follow, and then their texts: a batch needs no other, so a pause can take any. */
struct wire_pc_batch {
    uint32_t kind, device, period, count;
};

struct wire_pc_sample {
    uint32_t offset, line, count;
    uint16_t file, reason; /* places among the texts */
};
