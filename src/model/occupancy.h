/* How many of a kernel's blocks fit on one multiprocessor of an NVIDIA GPU at a time. */
#pragma once

#include <stdint.h>

struct multiprocessor {
    uint32_t major, minor; /* its compute capability */
    uint32_t most_warps, most_blocks, registers, shared_bytes;
};

struct block_needs {
    uint64_t threads, registers_per_thread, shared_bytes;
};

struct occupancy {
    uint32_t blocks; /* 0 if none fits, or the device is not known */
    double percent; /* of the warps that it could hold */
};

struct occupancy occupancy_of(const struct multiprocessor *multiprocessor,
                              struct block_needs needs);
