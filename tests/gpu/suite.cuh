/* What the CUDA test programs share. */
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#include "../programs/cases.h"

/* The runtime, the driver, CUPTI and the libraries all return zero for success. */
#define OK(call) \
    do { \
        int status = (int)(call); \
        if (status) { \
            fprintf(stderr, "%s:%d: error %d: %s\n", __FILE__, __LINE__, status, #call); \
            exit(99); \
        } \
    } while (0)

#define LAUNCH(...) \
    do { \
        __VA_ARGS__; \
        OK(cudaGetLastError()); \
    } while (0)

enum { KIB = 1 << 10, MIB = 1 << 20 };

static inline __device__ uint64_t device_nanoseconds()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/* Most cases give each launch a grid of its own, which identifies its record. */
extern "C" __global__ void spin(int microseconds)
{
    uint64_t end = device_nanoseconds() + 1000ull * microseconds;
    while (device_nanoseconds() < end) {
    }
}

static inline unsigned long long nanoseconds(clockid_t clock = CLOCK_MONOTONIC_RAW)
{
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static inline char *device_memory(size_t bytes)
{
    char *memory;
    OK(cudaMalloc(&memory, bytes));
    return memory;
}

static inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static inline cudaEvent_t new_event(unsigned flags = cudaEventDefault)
{
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}
