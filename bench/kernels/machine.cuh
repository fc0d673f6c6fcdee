// What the microbenchmarks share: counting cycles inside a block, and printing a figure.
#pragma once

#include <string>

#include "harness.cuh"

constexpr int FULL_BLOCK = 1024;

// Runs `body` in a loop that is not unrolled. Block 0 stores how long its slowest warp took.
template <typename Body> __device__ void time_loop(long long *cycles, int iterations, Body body)
{
    __syncthreads();
    long long start = clock64();
#pragma unroll 1
    for (int i = 0; i < iterations; i++)
        body();
    // Depending on the barrier's result keeps the clock from being read before it completes.
    if (__syncthreads_or(blockIdx.x == 0) && threadIdx.x == 0)
        *cycles = clock64() - start;
}

struct Machine {
    int repeats;
    int failures = 0;
    cudaDeviceProp device;
    DeviceArray<long long> cycles{1};

    explicit Machine(int repeats) : repeats(repeats)
    {
        CHECK(cudaGetDeviceProperties(&device, 0));
        puts("name,parameter,unit,median,min,max");
    }

    // Enough full blocks to give every SM all that it can hold.
    int resident_blocks() const
    {
        return device.multiProcessorCount * (device.maxThreadsPerMultiProcessor / FULL_BLOCK);
    }

    // The difference between a long and a short run cancels the cost of starting and stopping.
    template <typename Launch> double cycles_per_iteration(int iterations, Launch launch)
    {
        auto run = [&](int count) {
            launch(count);
            finish_launches();
            return cycles.download()[0];
        };
        long long once = run(iterations);
        return (double)(run(2 * iterations) - once) / iterations;
    }

    void print(const char *name, const char *parameter, const char *unit, Spread figure)
    {
        printf("%s,%s,%s,%.3f,%.3f,%.3f\n", name, parameter, unit, figure.median, figure.least,
               figure.most);
        fflush(stdout);
    }

    template <typename Sample>
    void measure(const char *name, const std::string &parameter, const char *unit, Sample sample)
    {
        print(name, parameter.c_str(), unit, sample_after_warm_up(repeats, sample));
    }

    void verify(const char *name, bool correct)
    {
        if (!correct)
            fprintf(stderr, "%s: wrong result\n", name);
        failures += !correct;
    }
};
