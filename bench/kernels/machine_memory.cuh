// Latency and bandwidth of each level of memory.
#pragma once

#include <numeric>

#include "machine.cuh"

constexpr int LOADS = 64; // in a loop's body
constexpr int LINE = 128;
constexpr int CHASE_ITERATIONS = 64;
constexpr int CONSTANT_WORDS = 256;
constexpr size_t KIB = 1 << 10, MIB = 1 << 20;

__constant__ unsigned constant_offsets[CONSTANT_WORDS];

// One cycle through all of 0 to count - 1, in an order that no prefetcher can guess.
inline std::vector<unsigned> random_cycle(size_t count)
{
    Random random = {6};
    std::vector<unsigned> next(count);
    std::iota(next.begin(), next.end(), 0);
    for (size_t i = count - 1; i > 0; i--)
        std::swap(next[i], next[random.below(i)]);
    return next;
}

inline unsigned follow(const std::vector<unsigned> &next, size_t steps)
{
    unsigned at = 0;
    while (steps--)
        at = next[at];
    return at;
}

// Each word holds its own address, so that no arithmetic stands between two loads.
__global__ void chase_shared(long long *cycles, int iterations, int ways, unsigned *out)
{
    __shared__ unsigned words[WARP * WARP];
    unsigned address = __cvta_generic_to_shared(&words[threadIdx.x * ways]);
    words[threadIdx.x * ways] = address;
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(address) : : "memory");
    });
    out[threadIdx.x] = address;
}

__global__ void chase_constant(long long *cycles, int iterations, unsigned *out)
{
    unsigned offset = threadIdx.x * sizeof(unsigned);
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            offset = *(const unsigned *)((const char *)constant_offsets + offset);
    });
    *out = offset / sizeof(unsigned);
}

__global__ void link_lines(char *lines, const unsigned *next, size_t count)
{
    size_t line = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (line < count)
        *(char **)(lines + line * LINE) = lines + (size_t)next[line] * LINE;
}

// Warms up and takes every sample in one launch, because L1 does not outlive a launch.
__global__ void chase_global(long long *cycles, int warm_iterations, int samples, const char *lines,
                             unsigned *out)
{
    const char *at = lines + threadIdx.x;
    for (int sample = 0; sample <= samples; sample++)
        time_loop(&cycles[sample], sample ? CHASE_ITERATIONS : warm_iterations, [&] {
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at));
        });
    *out = (at - lines) / LINE;
}

inline void measure_global_latency(Machine &machine, const char *name, size_t bytes)
{
    size_t count = bytes / LINE;
    std::vector<unsigned> next = random_cycle(count);
    DeviceArray<unsigned> device_next(next), end(1);
    DeviceArray<char> lines(bytes);
    DeviceArray<long long> cycles(machine.repeats + 1);
    // Two laps, or enough to push out of L2 whatever linking left there.
    int warm_iterations =
        std::min(2 * bytes, 3 * (size_t)machine.device.l2CacheSize) / LINE / LOADS;
    link_lines<<<count / 256 + 1, 256>>>(lines.data, device_next.data, count);
    chase_global<<<1, 1>>>(cycles.data, warm_iterations, machine.repeats, lines.data, end.data);
    finish_launches();
    size_t steps = (size_t)LOADS * (warm_iterations + machine.repeats * CHASE_ITERATIONS);
    machine.verify(name, end.download()[0] == follow(next, steps));

    std::vector<long long> totals = cycles.download();
    std::vector<double> samples;
    for (int sample = 1; sample <= machine.repeats; sample++)
        samples.push_back((double)totals[sample] / (CHASE_ITERATIONS * LOADS));
    machine.print(name, (std::to_string(bytes / KIB) + " KiB").c_str(), "cycles",
                  spread_of(samples));
}

inline void measure_latencies(Machine &machine, size_t dram_bytes)
{
    DeviceArray<unsigned> out(WARP);
    for (int ways = 1; ways <= WARP; ways *= 2)
        machine.measure("shared_latency", std::to_string(ways) + "-way", "cycles", [&] {
            auto launch = [&](int count) {
                chase_shared<<<1, WARP>>>(machine.cycles.data, count, ways, out.data);
            };
            return machine.cycles_per_iteration(CHASE_ITERATIONS, launch) / LOADS;
        });

    std::vector<unsigned> next = random_cycle(CONSTANT_WORDS), offsets;
    for (unsigned word : next)
        offsets.push_back(word * sizeof(unsigned));
    CHECK(cudaMemcpyToSymbol(constant_offsets, offsets.data(), sizeof constant_offsets));
    auto launch = [&](int count) {
        chase_constant<<<1, 1>>>(machine.cycles.data, count, out.data);
    };
    machine.measure("constant_latency", "1 KiB", "cycles",
                    [&] { return machine.cycles_per_iteration(CHASE_ITERATIONS, launch) / LOADS; });
    launch(1);
    machine.verify("constant_latency", out.download()[0] == follow(next, LOADS));

    measure_global_latency(machine, "l1_latency", 16 * KIB);
    measure_global_latency(machine, "l2_latency", machine.device.l2CacheSize / 8);
    measure_global_latency(machine, "dram_latency", dram_bytes);
    for (size_t bytes = 64 * KIB; bytes <= std::min(dram_bytes, 64 * MIB); bytes *= 2) {
        measure_global_latency(machine, "latency_by_footprint", bytes);
        measure_global_latency(machine, "latency_by_footprint", bytes * 3 / 2);
    }
}

template <int width>
__global__ void read_shared(long long *cycles, int iterations, int stride, unsigned *out)
{
    __shared__ __align__(16) unsigned words[FULL_BLOCK];
    words[threadIdx.x] = threadIdx.x;
    unsigned address = __cvta_generic_to_shared(&words[threadIdx.x % WARP * stride]), sum = 0;
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            uint4 loaded = {};
            if constexpr (width == 4)
                asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(loaded.x) : "r"(address));
            else
                asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                             : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
                             : "r"(address));
            sum += loaded.x + loaded.y + loaded.z + loaded.w;
        }
    });
    out[threadIdx.x] = sum;
}

inline void measure_shared_bandwidth(Machine &machine)
{
    DeviceArray<unsigned> out(FULL_BLOCK);
    auto measure = [&](const std::string &parameter, auto kernel, int width, int stride) {
        auto launch = [&](int count) {
            kernel<<<1, FULL_BLOCK>>>(machine.cycles.data, count, stride, out.data);
        };
        machine.measure("shared_bandwidth", parameter, "bytes/cycle/SM", [&] {
            return FULL_BLOCK * LOADS * width / machine.cycles_per_iteration(16, launch);
        });
    };
    for (int ways = 1; ways <= WARP; ways *= 2)
        measure(std::to_string(ways) + "-way", read_shared<4>, 4, ways);
    measure("4-byte broadcast", read_shared<4>, 4, 0);
    measure("16-byte", read_shared<16>, 16, 4);
    measure("16-byte broadcast", read_shared<16>, 16, 0);
}

constexpr int VECTOR_LOADS = 8; // in a loop's body

template <bool through_l1>
__global__ void __launch_bounds__(FULL_BLOCK)
    read_global(long long *cycles, int iterations, const uint4 *in, unsigned mask, unsigned *out)
{
    unsigned me = blockIdx.x * FULL_BLOCK + threadIdx.x, at = me, sum = 0;
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int i = 0; i < VECTOR_LOADS; i++, at += gridDim.x * FULL_BLOCK) {
            uint4 loaded = through_l1 ? __ldca(&in[at & mask]) : __ldcg(&in[at & mask]);
            sum += loaded.x + loaded.y + loaded.z + loaded.w;
        }
    });
    out[me] = sum;
}

__global__ void write_vectors(uint4 *out)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x, mixed = at * 2654435761u;
    out[at] = make_uint4(mixed, mixed * 3, mixed * 5, mixed * 7);
}

__global__ void copy_vectors(uint4 *out, const uint4 *in)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    out[at] = in[at];
}

inline void measure_global_bandwidth(Machine &machine, size_t dram_bytes)
{
    size_t vectors = dram_bytes / sizeof(uint4), l2_bytes = MIB;
    while (2 * l2_bytes <= std::min(dram_bytes, (size_t)machine.device.l2CacheSize / 4))
        l2_bytes *= 2;
    int blocks = machine.resident_blocks();
    DeviceArray<uint4> source(vectors), target(vectors);
    DeviceArray<unsigned> sums(blocks * FULL_BLOCK);
    auto write = [&] { write_vectors<<<vectors / 256, 256>>>(source.data); };
    auto copy = [&] { copy_vectors<<<vectors / 256, 256>>>(target.data, source.data); };
    auto read = [&](auto kernel, int grid, size_t footprint, int iterations) {
        kernel<<<grid, FULL_BLOCK>>>(machine.cycles.data, iterations, source.data,
                                     footprint / sizeof(uint4) - 1, sums.data);
    };
    write();

    constexpr size_t block_bytes = FULL_BLOCK * VECTOR_LOADS * sizeof(uint4);
    auto one_sm = [&](const char *name, auto kernel, size_t footprint) {
        auto launch = [&](int iterations) { read(kernel, 1, footprint, iterations); };
        machine.measure(name, "one SM reads", "bytes/cycle/SM",
                        [&] { return block_bytes / machine.cycles_per_iteration(256, launch); });
    };
    one_sm("l1_bandwidth", read_global<true>, 32 * KIB);
    one_sm("l2_bandwidth", read_global<false>, l2_bytes);

    auto all_sms = [&](const char *name, const char *parameter, double bytes, auto launch) {
        machine.measure(name, parameter, "GB/s",
                        [&] { return bytes / microseconds_per_launch(4, launch) / 1e3; });
    };
    size_t grid_bytes = blocks * block_bytes;
    int one_pass = std::max<size_t>(dram_bytes / grid_bytes, 1);
    all_sms("l2_bandwidth", "read", 128.0 * grid_bytes,
            [&] { read(read_global<false>, blocks, l2_bytes, 128); });
    all_sms("dram_bandwidth", "read", (double)one_pass * grid_bytes,
            [&] { read(read_global<false>, blocks, dram_bytes, one_pass); });
    all_sms("dram_bandwidth", "write", dram_bytes, write);
    all_sms("dram_bandwidth", "copy", 2.0 * dram_bytes, copy);
}
