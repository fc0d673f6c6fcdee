// What the calibration programs share: arguments, seeded inputs, checking, timing and CSV.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

#define CHECK(call) check_status((call), #call)

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

inline void check_status(cudaError_t status, const char *call)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
    exit(1);
}

inline void finish_launches()
{
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

struct Options {
    int size;
    int repeats;
};

[[noreturn]] inline void exit_with_usage(const char *program, const char *rule)
{
    fprintf(stderr, "usage: %s SIZE REPEATS\n%s\n", program, rule);
    exit(2);
}

// Returns -1 for anything but a whole number from 0 to `most`.
inline int parse_count(const char *text, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    return end == text || *end || value < 0 || value > most ? -1 : (int)value;
}

inline Options parse_options(int argc, char **argv, const char *meaning, int multiple, int most)
{
    Options options = {-1, -1};
    if (argc == 3)
        options = {parse_count(argv[1], most), parse_count(argv[2], 10000)};
    if (options.size <= 0 || options.size % multiple || options.repeats < 0) {
        char rule[200];
        snprintf(rule, sizeof rule, "SIZE is %s: a multiple of %d, up to %d.", meaning, multiple,
                 most);
        exit_with_usage(argv[0], rule);
    }
    return options;
}

// Not <random>, whose distributions differ between standard libraries.
struct Random {
    uint64_t state;

    uint32_t next()
    {
        state = state * 6364136223846793005u + 1442695040888963407u;
        return state >> 32;
    }

    uint32_t below(uint32_t limit)
    {
        return (uint64_t)next() * limit >> 32;
    }

    std::vector<float> floats(size_t count, float low = -1, float high = 1)
    {
        std::vector<float> values(count);
        for (float &value : values)
            value = low + (high - low) * (next() >> 8) * 0x1p-24f;
        return values;
    }
};

template <typename T> struct DeviceArray {
    T *data;
    size_t count;

    explicit DeviceArray(size_t count) : count(count)
    {
        CHECK(cudaMalloc(&data, count * sizeof(T)));
    }

    explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size())
    {
        CHECK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }

    DeviceArray(const DeviceArray &) = delete;

    ~DeviceArray()
    {
        cudaFree(data);
    }

    void fill_bytes(int byte)
    {
        CHECK(cudaMemset(data, byte, count * sizeof(T)));
    }

    std::vector<T> download() const
    {
        std::vector<T> values(count);
        CHECK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

struct Spread {
    double median, least, most;
};

inline Spread spread_of(std::vector<double> samples)
{
    std::sort(samples.begin(), samples.end());
    size_t count = samples.size();
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples.front(), samples.back()};
}

// Keeps the GPU busy while the host queues a sample, so that the host's pace is not timed.
static __global__ void hold_queue(long long cycles)
{
    long long start = clock64();
    while (clock64() - start < cycles)
        continue;
}

template <typename Launch> double microseconds_per_launch(int launches, Launch launch)
{
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    hold_queue<<<1, 1>>>(1000000);
    CHECK(cudaEventRecord(start));
    for (int i = 0; i < launches; i++)
        launch();
    CHECK(cudaEventRecord(stop));
    finish_launches();
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return milliseconds * 1e3 / launches;
}

template <typename Sample> Spread sample_after_warm_up(int repeats, Sample sample)
{
    sample();
    sample();
    std::vector<double> samples(repeats);
    for (double &value : samples)
        value = sample();
    return spread_of(samples);
}

struct Kernel {
    const char *name;
    dim3 grid, block;
    double flops, bytes; // the least that the problem needs; flops are 0 where they mean little
};

struct Reference {
    double tolerance = 0;
    size_t samples = 1 << 18;
    int initial_byte = 0xff; // a NaN in every float, which exposes outputs never written
};

// The norm of the difference over the norm of the reference; NaN if any output is NaN.
template <typename T, typename Expected>
double relative_error(const std::vector<T> &outputs, size_t samples, Expected expected)
{
    for (T output : outputs)
        if (std::isnan((double)output))
            return NAN;
    Random random = {99};
    bool check_all = outputs.size() <= samples;
    double difference = 0, norm = 0;
    for (size_t i = 0; i < std::min(samples, outputs.size()); i++) {
        size_t at = check_all ? i : random.below(outputs.size());
        double wanted = expected(at);
        difference += (outputs[at] - wanted) * (outputs[at] - wanted);
        norm += wanted * wanted;
    }
    return difference == 0 ? 0 : std::sqrt(difference / norm);
}

struct Suite {
    Options options;
    int failures = 0;

    explicit Suite(Options options) : options(options)
    {
        puts("kernel,size,blocks,threads_per_block,registers,shared_bytes,flops,bytes,"
             "relative_error,check,launches_per_sample,median_us,min_us,max_us");
    }

    // With no repeats the kernel is launched exactly once, which suits a simulator or a profiler.
    template <typename Function, typename T, typename Expected, typename... Arguments>
    void run(Kernel kernel, Function function, DeviceArray<T> &output, Reference reference,
             Expected expected, Arguments... arguments)
    {
        auto launch = [&] { function<<<kernel.grid, kernel.block>>>(output.data, arguments...); };
        output.fill_bytes(reference.initial_byte);
        launch();
        finish_launches();
        double error = relative_error(output.download(), reference.samples, expected);
        bool correct = error <= reference.tolerance;
        failures += !correct;

        cudaFuncAttributes attributes;
        CHECK(cudaFuncGetAttributes(&attributes, function));
        printf("%s,%d,%u,%u,%d,%zu,%.0f,%.0f,%.1e,%s,", kernel.name, options.size,
               kernel.grid.x * kernel.grid.y, kernel.block.x * kernel.block.y, attributes.numRegs,
               attributes.sharedSizeBytes, kernel.flops, kernel.bytes, error,
               correct ? "ok" : "wrong");
        if (options.repeats)
            print_timing(launch);
        else
            puts(",,,");
        fflush(stdout);
    }

    // Short kernels are timed in batches, which thin out the cost of the two events.
    template <typename Launch> void print_timing(Launch launch)
    {
        int launches = std::clamp(2000 / microseconds_per_launch(1, launch), 1.0, 32.0);
        Spread time = sample_after_warm_up(
            options.repeats, [&] { return microseconds_per_launch(launches, launch); });
        printf("%d,%.3f,%.3f,%.3f\n", launches, time.median, time.least, time.most);
    }
};
