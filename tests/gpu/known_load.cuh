/* Work whose counters are known beforehand. */
#pragma once

#include "suite.cuh"

extern "C" __global__ void copy_words(const uint4 *from, uint4 *to)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

/* With pauses: 20 ms on every SM, 8 GiB read and written on the device, 256 MiB sent to it. */
static void run_known_load()
{
    static char *pinned, *from = device_memory(1024 * MIB), *to = device_memory(1024 * MIB);
    static int multiprocessors;
    if (!pinned) {
        OK(cudaMallocHost(&pinned, 256 * MIB));
        OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    }
    usleep(10000);
    LAUNCH(spin<<<multiprocessors, 1024>>>(20000));
    OK(cudaDeviceSynchronize());
    usleep(10000);
    for (int i = 0; i < 8; i++)
        LAUNCH(copy_words<<<1024 * MIB / sizeof(uint4) / 256, 256>>>((uint4 *)from, (uint4 *)to));
    OK(cudaDeviceSynchronize());
    usleep(10000);
    OK(cudaMemcpy(to, pinned, 256 * MIB, cudaMemcpyHostToDevice));
    usleep(10000);
}
